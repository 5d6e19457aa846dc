package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/project"
	"github.com/fatal-guard/fatal-guard/internal/history/knownfix"
	"github.com/fatal-guard/fatal-guard/internal/history/report"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

// bugView is a bug and what is known of it. Its names are those of list --json.
type bugView struct {
	ID          string `json:"id,omitempty"` // names it to get_crash and record_fix
	Fingerprint string `json:"fingerprint"`
	Timestamp   string `json:"timestamp,omitempty"`
	ErrorName   string `json:"errorName,omitempty"`
	Message     string `json:"message"`
	Location    string `json:"location,omitempty"`
	Command     string `json:"command,omitempty"`
	Count       int    `json:"count,omitempty"`

	State    runlog.State  `json:"state,omitempty"`
	KnownFix *knownfix.Fix `json:"known_fix,omitempty"`
	LastFix  *fixView      `json:"last_fix,omitempty"`
}

// fixView is a last fix. It has no place for the diff.
type fixView struct {
	Timestamp string   `json:"timestamp"`
	Files     []string `json:"files,omitempty"`
	Env       []string `json:"env,omitempty"`
	Program   bool     `json:"program,omitempty"`
	Commands  []string `json:"commands,omitempty"`
}

type crashView struct {
	Note string `json:"note"`
	bugView
	Folder    string    `json:"folder,omitempty"`        // where it ran, unless that is the project's top
	Details   []string  `json:"details,omitempty"`       // the report's other rows
	Changed   []string  `json:"changed_files,omitempty"` // since the last pass
	Frames    []string  `json:"frames,omitempty"`
	OtherBugs []bugView `json:"other_bugs,omitempty"`
	MoreBugs  int       `json:"more_bugs,omitempty"`
	Output    string    `json:"output,omitempty"`
}

func (p Project) viewBug(s scale, bug tombstone.Bug, known report.Known) bugView {
	v := bugView{
		Fingerprint: bug.Fingerprint, ErrorName: s.text(bug.ErrorName, 20), Message: s.text(bug.Message, 50),
		Location: s.end(p.relative(bug.Location), 40), State: known.State,
	}
	if fix := known.KnownFix; fix != nil {
		v.KnownFix = &knownfix.Fix{Text: s.text(fix.Text, 90), Path: p.relative(fix.Path), Match: fix.Match}
	}
	if fix := known.LastFix; fix != nil {
		v.LastFix = &fixView{moment(fix.Timestamp), s.list(fix.Files, 15), s.list(fix.Env, 10), fix.Program, s.list(fix.Commands, 15)}
	}
	return v
}

func (p Project) viewCrash(s scale, c report.Crash) crashView {
	v := crashView{Note: dataNote, bugView: p.viewBug(s, c.Bugs()[0], report.KnownOf(c.Fix, c.Status))}
	v.ID, v.Timestamp, v.Command, v.Count = c.ID, moment(c.Timestamp), s.text(c.Command, 20), c.Count
	if c.Cwd != p.Root {
		v.Folder = s.end(p.relative(c.Cwd), 20)
	}
	for _, fact := range c.Facts() {
		if !slices.Contains([]string{"command", "at", "known fix", "bug", "also"}, fact.Label) {
			v.Details = append(v.Details, fact.Label+": "+s.text(fact.Text, 30))
		}
	}
	if c.SincePass != nil {
		v.Changed = s.list(c.SincePass.Files, 15)
	}
	v.Frames = s.list(p.frames(c.Frames), 35)

	// Bugs with a known fix are the last to be left out.
	others := c.OthersByUse()
	const scaleForOneBug = 250
	for _, other := range others[:min(len(others), int(s)/scaleForOneBug)] {
		v.OtherBugs = append(v.OtherBugs, p.viewBug(s/3, other.Bug, report.KnownOf(other.Fix, runlog.Status{State: other.Status.State})))
	}
	v.MoreBugs = len(others) - len(v.OtherBugs)
	v.Output = p.output(s, c.Tombstone)
	return v
}

// frames lists the program's own frames or, if it has none, all of them.
func (p Project) frames(frames []tombstone.Frame) []string {
	hasOwn := slices.ContainsFunc(frames, func(f tombstone.Frame) bool { return f.Own })
	var lines []string
	for _, f := range frames {
		if f.Own || !hasOwn {
			lines = append(lines, strings.TrimSpace(f.Function+" "+p.relative(f.Place())))
		}
	}
	return lines
}

// output returns the error as it was printed or, with room for more or with no
// error, the end of the output.
func (p Project) output(s scale, t *tombstone.Tombstone) string {
	const percent = 40
	shorten := strings.NewReplacer(p.Root+string(filepath.Separator), "").Replace
	all := t.StackSnippet
	if o := t.Output; o != nil {
		all = ""
		for _, tail := range []*tombstone.Tail{o.Stdout, o.Stderr, o.Combined} {
			if tail != nil {
				all += tail.Text + "\n"
			}
		}
	}
	end := s.end(shorten(all), percent)
	if t.Snippet == "" || strings.Contains(end, shorten(t.Message)) || strings.Contains(end, shorten(t.Snippet)) {
		return end
	}
	return cmp.Or(s.text(shorten(t.Snippet), percent), end)
}

// relative returns a path from the project's top, if it is in the project.
func (p Project) relative(path string) string {
	if relative, err := filepath.Rel(p.Root, path); err == nil && project.Holds(p.Root, path) {
		return relative
	}
	return path
}

func moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }
