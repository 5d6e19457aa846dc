package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/draft"
	"github.com/fatal-guard/fatal-guard/draft/queue"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/history/explain"
	"github.com/fatal-guard/fatal-guard/internal/history/finish"
	"github.com/fatal-guard/fatal-guard/internal/history/lessons"
	"github.com/fatal-guard/fatal-guard/internal/history/report"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/store"
)

type listInput struct {
	Text     string `json:"text,omitempty" jsonschema:"only bugs with this in their error, place or command"`
	Limit    int    `json:"limit,omitempty" jsonschema:"at most so many bugs; 10 by default"`
	MaxChars int    `json:"max_chars,omitempty" jsonschema:"the answer's size; 600 for each bug by default"`
}

type listView struct {
	Note  string    `json:"note"`
	Total int       `json:"total"`
	Bugs  []bugView `json:"bugs"`
}

func (p Project) listBugs(in listInput) (any, error) {
	const usualLimit, highestLimit = 10, 200
	history, err := p.Store.ReadOnlyHistory()
	if err != nil {
		return nil, err
	}
	all, _ := history.Select(store.Filter{Within: p.Root, Text: in.Text})
	mainBugs := map[string]string{}
	for _, crash := range history.Crashes() {
		mainBugs[crash.ID] = crash.Fingerprint
	}
	limit := min(cmp.Or(max(in.Limit, 0), usualLimit), highestLimit)
	recaller := report.NewRecaller(p.Store, p.DraftsDir)
	return fit(in.MaxChars, listedSize*limit, func(s scale) listView {
		v := listView{dataNote, len(all), []bugView{}}
		bugs := all[:min(len(all), limit)]
		each := s / scale(max(len(bugs), 1))
		for _, bug := range bugs {
			c := bug.Latest
			row := p.viewBug(each, tombstone.Bug{Fingerprint: c.Fingerprint, ErrorName: c.ErrorName, Message: c.Message, Location: c.Location}, recaller.Of(c))
			row.Timestamp, row.Command, row.Count = moment(c.Timestamp), each.text(c.Command, 20), bug.Count
			// A crash's id stands for its main bug. Given for another, it would put a fix in the wrong lesson.
			row.ID = c.Fingerprint
			if mainBugs[c.ID] == c.Fingerprint {
				row.ID = c.ID
			}
			v.Bugs = append(v.Bugs, row)
		}
		return v
	}), nil
}

type crashInput struct {
	ID       string `json:"id,omitempty" jsonschema:"a crash's id or a bug's fingerprint, or the start of one; the project's latest crash by default"`
	MaxChars int    `json:"max_chars,omitempty" jsonschema:"the answer's size; 1500 by default"`
}

func (p Project) getCrash(in crashInput) (any, error) {
	t, err := p.find(in.ID)
	if err != nil {
		return nil, err
	}
	crash := report.Crash{Tombstone: t, Dir: p.Root, Now: time.Now()}
	bug, _ := p.Store.Bug(t) // a count that cannot be read is left out
	crash.Count = bug.Count
	crash.Recall(p.Store, p.DraftsDir)
	return fit(in.MaxChars, crashSize, func(s scale) crashView { return p.viewCrash(s, crash) }), nil
}

// find returns the project's crash with this id, or its latest of this bug, or
// with no id its latest. Another project's is never found.
func (p Project) find(id string) (*tombstone.Tombstone, error) {
	history, err := p.Store.ReadOnlyHistory()
	if err != nil {
		return nil, err
	}
	id = strings.ToLower(strings.TrimSpace(id))
	if id == "" {
		t, err := history.Latest(p.Root)
		if errors.Is(err, store.ErrNotFound) {
			err = fmt.Errorf(`no crash is recorded in %s; run the command as "fatal-guard -- COMMAND", or give its output to explain`, p.Root)
		}
		return t, err
	}
	_, crashes := history.Select(store.Filter{Within: p.Root})
	named := slices.DeleteFunc(crashes(), func(c store.Crash) bool { return !strings.HasPrefix(strings.ToLower(c.ID), id) })
	t, err := history.LatestOfBug(id, p.Root)
	switch {
	case len(named) > 1, len(named) == 1 && err == nil:
		return nil, fmt.Errorf("%q is the start of several ids or fingerprints; give more of it", id)
	case len(named) == 1:
		return history.Find(named[0].ID)
	case errors.Is(err, store.ErrNotFound):
		return nil, fmt.Errorf("no crash that this project keeps has the id or fingerprint %q; list_bugs has them", plaintext.Head(id, 40))
	}
	return t, err
}

type explainInput struct {
	Output   string `json:"output" jsonschema:"what the command printed, or a whole CI log"`
	Command  string `json:"command,omitempty" jsonschema:"the command line that printed it"`
	MaxChars int    `json:"max_chars,omitempty" jsonschema:"the answer's size; 1500 by default"`
}

func (p Project) explain(in explainInput) (any, error) {
	found, err := explain.Text(in.Output, explain.Options{DraftsDir: p.DraftsDir, Store: p.Store, Argv: explain.Argv(in.Command)})
	if errors.Is(err, explain.ErrNoError) {
		return map[string]string{"note": "No error was found in that output."}, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the output: %w", err)
	}
	found.Dir = p.Root
	return fit(in.MaxChars, crashSize, func(s scale) crashView {
		v := p.viewCrash(s, found.Crash)
		// It is in no store, and the caller has the output.
		v.ID, v.Timestamp, v.Folder, v.Output = "", "", "", ""
		v.Details = slices.DeleteFunc(v.Details, func(detail string) bool { return strings.HasPrefix(detail, "ended: ") })
		return v
	}), nil
}

type searchInput struct {
	Query    string `json:"query" jsonschema:"an error line, or a few words"`
	MaxChars int    `json:"max_chars,omitempty" jsonschema:"the answer's size; 4000 by default"`
}

type searchView struct {
	Note     string       `json:"note"`
	Searched int          `json:"searched"`
	Lessons  []lessonView `json:"lessons"`
}

type lessonView struct {
	Path     string `json:"path"`
	Title    string `json:"title"`
	Problem  string `json:"problem,omitempty"`
	Cause    string `json:"cause,omitempty"`
	Solution string `json:"solution,omitempty"`
}

func (p Project) searchLessons(in searchInput) (any, error) {
	const top = 5
	found, err := lessons.Search(lessons.Query{Text: in.Query, Top: top}, lessons.NearestFolders(queue.Locate(p.DraftsDir), lessons.AllParts)...)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // a project may have no lessons yet
		return nil, err
	}
	return fit(in.MaxChars, searchSize, func(s scale) searchView {
		v := searchView{dataNote, found.Searched, []lessonView{}}
		for _, hit := range found.Hits {
			// The hit's excerpt is left out: it may be a line of the fix's diff.
			d := draft.ParseLesson([]byte(hit.Body))
			v.Lessons = append(v.Lessons, lessonView{
				p.fromRoot(hit.Path), s.text(hit.Title, 5), s.text(d.Problem.Text, 2), s.text(d.RootCause.Text, 5), s.text(hit.Solution, 15),
			})
		}
		return v
	}), nil
}

type fixInput struct {
	Solution string `json:"solution" jsonschema:"what fixes the bug, in a few sentences that would help the next person"`
	Cause    string `json:"cause,omitempty" jsonschema:"why it happens"`
	ID       string `json:"id,omitempty" jsonschema:"a crash's id or a bug's fingerprint, or the start of one; the project's latest crash by default"`
}

type recordedView struct {
	Note        string       `json:"note"`
	Path        string       `json:"path"`
	Title       string       `json:"title"`
	Fingerprint string       `json:"fingerprint"`
	State       runlog.State `json:"state"`
	Warning     string       `json:"warning,omitempty"`
}

func (p Project) recordFix(in fixInput) (any, error) {
	const longest = 16 << 10
	switch {
	case strings.TrimSpace(in.Solution) == "":
		return nil, errors.New("the solution is empty; say what fixes the bug")
	case len(in.Solution)+len(in.Cause) > longest:
		return nil, fmt.Errorf("the solution and the cause are over %d KB; a few sentences are enough", longest>>10)
	}
	t, err := p.find(in.ID)
	if err != nil {
		return nil, err
	}
	result, err := finish.Lesson(p.Store, t, finish.Words{Solution: in.Solution, Cause: in.Cause, Added: true}, p.DraftsDir)
	if err != nil {
		return nil, err
	}
	v := recordedView{
		Note: dataNote, Path: p.fromRoot(result.Path), Title: result.Title, Fingerprint: t.Fingerprint,
		State: runlog.In(p.Store.Dir()).StatusOf(t.Cwd, t.Fingerprint).State,
	}
	if t.Bugs()[0].Weak {
		v.Warning = "This failure gave no error to know it by, so only search_lessons will find the lesson."
	} else if v.State != runlog.Fixed {
		v.Warning = "The bug has not been seen to go away after a change, so the lesson has no verified change."
	}
	return v, nil
}

// fromRoot is relative for a path that starts at the working folder.
func (p Project) fromRoot(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		return p.relative(absolute)
	}
	return path
}
