package backlog

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"ggboss/agents"
	"ggboss/config"
)

const (
	// FileName is the backlog's name in the home.
	FileName = "tasks.json"
	// planName is gg-boss's backlog. It is read until the first write, and never changed.
	planName    = "plan.json"
	importedKey = "planImported"
)

// Store is the backlog of a home. All of its teams and commands share it.
type Store struct{ Home config.Home }

// document is the file, with any keys that are not ours.
type document struct {
	tasks List
	other map[string]json.RawMessage
}

// longestFile is past what any edit may make, so that no write leaves a file that cannot be read.
const longestFile = 1 << 30

func readFile(path string) (config.File, error) {
	file, err := config.ReadUpTo(path, longestFile)
	if errors.Is(err, os.ErrNotExist) {
		return file, nil
	}
	return file, err
}

func read(path string) (document, error) {
	file, err := readFile(path)
	if err != nil {
		return document{}, fmt.Errorf("%w; the file is left as it is, so mend it or move it away", err)
	}
	return parse(file)
}

func parse(file config.File) (doc document, err error) {
	var typed struct {
		Tasks List `json:"tasks"`
	}
	var raw struct{ Tasks []map[string]json.RawMessage }
	err = file.DecodeJSON(&typed, &raw, &doc.other)
	if err == nil {
		err = config.CheckListKey[struct{ Tasks json.RawMessage }](file, "tasks", typed.Tasks == nil)
	}
	if err != nil {
		return doc, fmt.Errorf("%w; the file is left as it is, so mend it or move it away", err)
	}
	doc.tasks = typed.Tasks
	known, seen := knownKeys(), map[agents.TaskID]bool{}
	for i := range doc.tasks {
		t := &doc.tasks[i]
		maps.DeleteFunc(raw.Tasks[i], func(key string, _ json.RawMessage) bool { return known[strings.ToLower(key)] })
		t.unknown = raw.Tasks[i]
		if t.ID == "" || seen[t.ID] { // written or copied by hand; the id must be the same at each reading
			t.ID = agents.TaskID(fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, i, t.Project, t.Title))))
		}
		seen[t.ID] = true
		if !strings.EqualFold(string(t.BoundTo.Name), string(t.Project)) { // moved to another project by hand
			t.BoundTo = Project{}
		}
		t.Status = cmp.Or(Status(strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(string(t.Status))))), Pending)
		if !slices.Contains([]Status{Pending, InProgress, Done, Blocked, Skipped}, t.Status) {
			t.Status, t.Notes = Blocked, strings.TrimSpace(fmt.Sprintf("Its status was %q, which is not one. %s", t.Status, t.Notes))
		}
	}
	doc.tasks.spellAfters(seen)
	return doc, nil
}

// spellAfters completes an id that was written by hand: its start, or another letter case.
func (l List) spellAfters(ids map[agents.TaskID]bool) {
	for i := range l {
		t := &l[i]
		if t.After == "" || ids[t.After] || t.Status.Finished() {
			continue
		}
		if awaited, err := l.Find(t.After); err == nil && awaited.ID != t.ID {
			t.After = awaited.ID
		}
	}
}

// Ignored lists what the file says to no effect: keys that a task does not have, and waits for no task.
func (s Store) Ignored() []string {
	file, _ := readFile(s.Home.Path(FileName)) // Read reports a file that cannot be read
	type shape struct {
		Tasks    List `json:"tasks"`
		Imported bool `json:"planImported"`
	}
	notes := config.Ignored(config.Strays[shape](file))
	tasks, _ := s.Read()
	for _, t := range tasks.Where("", Pending) {
		if t.After != "" && tasks.Index(t.After) < 0 {
			notes = append(notes, fmt.Sprintf("%s: %q comes after %q, which is no task's id, so nothing holds it up", file.Path, t.Title, t.After))
		}
	}
	return notes
}

func knownKeys() map[string]bool {
	known := map[string]bool{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Task]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known[strings.ToLower(name)] = name != ""
	}
	return known
}

func (s Store) load() (document, error) {
	doc, err := read(s.Home.Path(FileName))
	if doc.other == nil {
		doc.other = map[string]json.RawMessage{}
	}
	if _, missing := os.Stat(s.Home.Path(planName)); err != nil || missing != nil || doc.other[importedKey] != nil {
		return doc, err
	}
	plan, err := read(s.Home.Path(planName))
	for _, task := range plan.tasks {
		if doc.tasks.Index(task.ID) < 0 {
			doc.tasks = append(doc.tasks, task)
		}
	}
	doc.other[importedKey] = json.RawMessage("true")
	return doc, err
}

// Read returns the tasks.
func (s Store) Read() (List, error) {
	doc, err := s.load()
	return doc.tasks, err
}

// ErrUnchanged is what an edit returns when there is nothing to write. Change then succeeds.
var ErrUnchanged = errors.New("unchanged")

// Change edits the tasks under a lock, and writes them in one step. It returns them as they now are.
// A named task that has been archived is brought back first, and the oldest finished ones are archived after.
func (s Store) Change(edit func(*List) error, named ...agents.TaskID) (List, error) {
	lock := flock.New(s.Home.Path(FileName+".lock"), flock.SetPermissions(0o600))
	defer func() { _ = lock.Close() }()
	if err := errors.Join(os.MkdirAll(s.Home.Path(), 0o700), lock.Lock()); err != nil {
		return nil, fmt.Errorf("lock the backlog: %w", err)
	}
	doc, err := s.load()
	if err != nil {
		return nil, err
	}
	listed := len(doc.tasks)
	recalled, err := s.recall(doc.tasks, named)
	if err != nil {
		return nil, err
	}
	doc.tasks = append(doc.tasks, recalled...)
	if err := edit(&doc.tasks); errors.Is(err, ErrUnchanged) {
		return doc.tasks[:listed], nil
	} else if err != nil {
		return nil, err
	}
	hasGrown := len(doc.tasks) > listed+len(recalled)
	if doc.tasks, err = s.archiveOldest(doc.tasks, recalled); err != nil {
		return nil, err
	}
	if err := s.write(doc, hasGrown); err != nil {
		return nil, err
	}
	return doc.tasks, s.unarchive(recalled)
}

// encode writes a task with the keys that someone else has added.
func (t Task) encode() json.RawMessage {
	own := config.CompactJSON(t)
	if len(t.unknown) == 0 {
		return own
	}
	return slices.Concat(own[:len(own)-1], []byte(","), config.CompactJSON(t.unknown)[1:])
}

func (s Store) write(doc document, hasGrown bool) error {
	tasks := make([]json.RawMessage, len(doc.tasks))
	for i, task := range doc.tasks {
		tasks[i] = task.encode()
	}
	maps.DeleteFunc(doc.other, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, "tasks") })
	doc.other["tasks"] = config.CompactJSON(tasks)
	if hasGrown && len(doc.other["tasks"]) > config.MaxFile {
		return agents.Refuse("the open tasks would pass the limit of %d MiB; finish or delete some first", config.MaxFile>>20)
	}
	return config.WriteJSONUpTo(s.Home.Path(FileName), doc.other, longestFile)
}
