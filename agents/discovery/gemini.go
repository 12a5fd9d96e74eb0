package discovery

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
)

const maxPath = 4096

// geminiVisits reads no chat, since one holds only a hash of its folder. The folder is
// in a marker beside the chats, and in an index that may lag behind.
func geminiVisits(root string) (visits []visit) {
	indexed := map[string]string{}
	for dir, slug := range gjson.Get(head(filepath.Join(root, "projects.json"), maxHead), "projects").Map() {
		indexed[slug.Str] = dir
	}
	slugs, _ := os.ReadDir(filepath.Join(root, "tmp"))
	for _, slug := range slugs {
		state := filepath.Join(root, "tmp", slug.Name())
		marked := strings.TrimRight(head(filepath.Join(state, ".project_root"), maxPath), "\r\n")
		files, _ := os.ReadDir(filepath.Join(state, "chats"))
		if len(files) == 0 {
			files = append(files, slug) // opened there, and nothing said
		}
		for _, file := range files {
			if info, err := file.Info(); err == nil {
				visits = append(visits, visit{cmp.Or(marked, indexed[slug.Name()]), Gemini, info.ModTime()})
			}
		}
	}
	return visits
}

// head returns the start of a file, or "".
func head(path string, limit int64) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	text, _ := io.ReadAll(io.LimitReader(file, limit))
	return string(text)
}
