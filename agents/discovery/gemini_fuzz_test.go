package discovery

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// FuzzGeminiIndex holds that a broken index or marker lists only real folders, and hides no other project.
func FuzzGeminiIndex(f *testing.F) {
	f.Add(`{"projects":{"/":"a","relative":"a"}}`, "")
	f.Add(`{"projects":[`, "\ufeff/\r\n")
	u := newUser(f)
	good := u.folder("good")
	u.write(".gemini/tmp/good/.project_root", good+"\r\n")
	f.Fuzz(func(t *testing.T, index, marker string) {
		u := *u
		u.TB = t
		u.write(".gemini/projects.json", index)
		u.write(".gemini/tmp/a/.project_root", marker)
		found := u.find()
		unreal := func(p Project) bool {
			info, err := os.Stat(p.Dir)
			return err != nil || !info.IsDir() || !filepath.IsAbs(p.Dir)
		}
		if slices.ContainsFunc(found, unreal) || !slices.ContainsFunc(found, func(p Project) bool { return p.Dir == good }) {
			t.Fatalf("%+v", found)
		}
	})
}
