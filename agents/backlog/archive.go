package backlog

// Finished tasks leave tasks.json for an archive that is only appended to, so that they cost later
// tasks nothing. One is appended before it is taken out, and so a crash can only leave it in both.

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/config"
)

const (
	// ArchiveName is the archive's name in the home. It has a task a line.
	ArchiveName = "tasks-finished.jsonl"
	// keptFinished is how many finished tasks stay in tasks.json.
	keptFinished = 100
)

// archivable lists the finished tasks past those that stay, by their places. One that an open task names stays too.
func (l List) archivable() (places []int) {
	isNamed := map[agents.TaskID]bool{}
	for i := range l {
		if l[i].Status.Finished() {
			places = append(places, i)
		} else {
			isNamed[l[i].After] = true
		}
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(l[a].UpdatedAt, l[b].UpdatedAt) })
	places = slices.DeleteFunc(places[:max(len(places)-keptFinished, 0)], func(i int) bool { return isNamed[l[i].ID] })
	slices.Sort(places)
	return places
}

// IsOvergrown reports whether a change would archive some tasks.
func (l List) IsOvergrown() bool { return len(l.archivable()) > 0 }

// archiveOldest returns the tasks that stay. Those that were just recalled do.
func (s Store) archiveOldest(tasks, recalled List) (staying List, err error) {
	var lines bytes.Buffer
	places := tasks.archivable()
	for i, task := range tasks {
		if _, goes := slices.BinarySearch(places, i); goes && recalled.Index(task.ID) < 0 {
			lines.WriteString("\n") // first, so that a torn line cannot swallow this one
			lines.Write(task.encode())
		} else {
			staying = append(staying, task)
		}
	}
	if lines.Len() == 0 {
		return tasks, nil
	}
	file, err := os.OpenFile(s.Home.Path(ArchiveName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = lines.WriteTo(file)
	return staying, errors.Join(err, file.Sync(), file.Close())
}

// HasArchive reports whether any task has been archived.
func (s Store) HasArchive() bool {
	_, err := os.Stat(s.Home.Path(ArchiveName))
	return err == nil
}

// archived returns the archive's whole lines whose id is wanted. Of two with one id, the later counts.
func (s Store) archived(isWanted func(id string) bool) (lines [][]byte, err error) {
	file, err := os.Open(s.Home.Path(ArchiveName))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	places, scanner := map[string]int{}, bufio.NewScanner(file)
	scanner.Buffer(nil, longestFile)
	for scanner.Scan() {
		id := gjson.GetBytes(scanner.Bytes(), "id").Str
		if !isWanted(id) || !gjson.ValidBytes(scanner.Bytes()) {
			continue
		}
		if _, isKnown := places[id]; !isKnown {
			places[id], lines = len(lines), append(lines, nil)
		}
		lines[places[id]] = slices.Clone(scanner.Bytes())
	}
	return lines, scanner.Err()
}

// WithArchived adds the archived tasks to those that were read, each before the first that was made after it.
func (s Store) WithArchived(tasks List) (List, error) {
	isListed := map[string]bool{}
	for i := range tasks {
		isListed[string(tasks[i].ID)] = true
	}
	lines, err := s.archived(func(id string) bool { return !isListed[id] })
	if err != nil {
		return nil, err
	}
	old := make(List, len(lines))
	for i, line := range lines {
		if err := json.Unmarshal(line, &old[i]); err != nil {
			return nil, fmt.Errorf("read %s: %w", s.Home.Path(ArchiveName), err)
		}
	}
	slices.SortStableFunc(old, func(a, b Task) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	all := make(List, 0, len(old)+len(tasks))
	for _, task := range tasks {
		for len(old) > 0 && (task.CreatedAt == "" || old[0].CreatedAt <= task.CreatedAt) {
			all, old = append(all, old[0]), old[1:]
		}
		all = append(all, task)
	}
	return append(all, old...), nil
}

// recall returns the archived tasks that some ids name or begin, where the list has none such.
func (s Store) recall(tasks List, named []agents.TaskID) (recalled List, err error) {
	for _, typed := range named {
		if _, missing := slices.Concat(tasks, recalled).Find(typed); typed == "" || missing == nil {
			continue
		}
		lines, err := s.archived(func(id string) bool { return agents.TaskID(id) == typed || begins(typed, id) })
		if err != nil {
			return nil, err
		}
		if len(lines) != 1 {
			continue
		}
		doc, err := parse(config.File{Path: s.Home.Path(ArchiveName), Text: slices.Concat([]byte(`{"tasks":[`), lines[0], []byte("]}"))})
		if err != nil {
			return nil, err
		}
		recalled = append(recalled, doc.tasks...)
	}
	return recalled, nil
}

// unarchive takes tasks out of the archive, once tasks.json has what has become of them.
func (s Store) unarchive(tasks List) error {
	if len(tasks) == 0 {
		return nil
	}
	lines, err := s.archived(func(id string) bool { return tasks.Index(agents.TaskID(id)) < 0 })
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.Home.Path(ArchiveName), bytes.Join(lines, []byte("\n")), 0o600, renameio.WithTempDir(s.Home.Path()))
}
