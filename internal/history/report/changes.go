package report

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/history/runlog"
)

// changedThings lists what changed in a few words: "helpers.py, 2 more files, and $APP_MODE".
func changedThings(files []string, moreFiles int, env []string, program bool, note string) []string {
	const shown, roomForPaths = 3, 50
	var things []string
	if len(files) > 0 {
		names := slices.Clone(files[:min(len(files), shown)])
		// A name alone is for want of room, since a project has many an index.js.
		if width(strings.Join(names, ", ")) > roomForPaths {
			for i := range names {
				names[i] = shortPath(files[i], files)
			}
		}
		text := strings.Join(names, ", ")
		if more := len(files) - len(names) + moreFiles; more > 0 {
			text += " and " + Count(more, "more file")
		}
		things = append(things, text+note)
	}
	if len(env) > 0 {
		text := "$" + strings.Join(env[:min(len(env), shown)], ", $")
		if more := len(env) - shown; more > 0 {
			text += " and " + Count(more, "more variable")
		}
		things = append(things, text)
	}
	if program {
		things = append(things, "the executable")
	}
	return things
}

// shortPath returns a file's name, or its whole path if another has the same name.
func shortPath(file string, all []string) string {
	if slices.ContainsFunc(all, func(other string) bool { return other != file && path.Base(other) == path.Base(file) }) {
		return file
	}
	return path.Base(file)
}

func joinThings(things []string) string {
	if n := len(things); n > 1 {
		return strings.Join(things[:n-1], ", ") + ", and " + things[n-1]
	}
	return strings.Join(things, "")
}

// changed says what differs since the last pass, or is empty if nothing is known to.
func (c Crash) changed() string {
	s := c.SincePass
	if s == nil {
		return ""
	}
	things := changedThings(s.Files, s.MoreFiles, s.Env, s.Program, "")
	switch n := len(s.Commits); {
	case n >= runlog.MaxCommits:
		things = append(things, "at least "+Count(n, "commit"))
	case n > 0:
		things = append(things, Count(n, "commit"))
	case s.Commit != "" && c.Context != nil && c.Context.GitCommit != "" && c.Context.GitCommit != s.Commit:
		things = append(things, "the commit that is checked out")
	}
	if things == nil {
		return ""
	}
	return "since it passed " + age(s.Timestamp, c.Timestamp) + " " + c.agoOrBefore() + ": " + joinThings(things)
}

// agoOrBefore words an age that is counted back from the crash.
func (c Crash) agoOrBefore() string {
	if c.Now.Sub(c.Timestamp) < time.Minute {
		return "ago"
	}
	return "before"
}

// After completes "it went away", as in " after a change to helpers.py (+1 -1)". It says
// what was seen, not what the cause was, and is empty if no change is known.
func After(fix *runlog.Fix) string {
	lines := ""
	if fix.Added+fix.Removed > 0 {
		lines = fmt.Sprintf(" (+%d -%d)", fix.Added, fix.Removed)
	}
	var parts []string
	if things := changedThings(fix.Files, fix.MoreFiles, fix.Env, fix.Program && len(fix.Files) == 0, lines); things != nil {
		parts = append(parts, "a change to "+joinThings(things))
	}
	if n := len(fix.Commands); n > 0 {
		text := plaintext.Head(fix.Commands[n-1], 60)
		if n > 1 {
			text += " and " + Count(n-1, "more command")
		}
		parts = append(parts, text)
	}
	if parts == nil {
		return ""
	}
	return " after " + strings.Join(parts, ", and after ")
}

// WentAway returns the one line that a pass prints.
func WentAway(s Style, r *runlog.Recovery) string {
	return s.paint(green, strings.TrimSpace(Prefix)) + " " + plaintext.Head(Safe(r.Headline), 100) + " " + Safe("went away"+After(r.Fix)) +
		". To keep the lesson: " + Safe(strings.TrimSpace("fatal-guard fix "+r.Bug)) + ` -m "…"` + "\n"
}

// state says what the project's runs show of the main bug, or is empty if it is just open.
func (c Crash) state() string {
	status := c.Status
	switch status.State {
	case runlog.Flaky:
		text := fmt.Sprintf("failed %d of %d runs with nothing changed", status.Failed, status.Runs)
		if status.Since.Before(c.Timestamp.Truncate(time.Millisecond)) {
			text = age(status.Since, c.Now) + " ago it " + text
		}
		if status.TurnedOnce {
			return "maybe flaky: " + text + " in its files or variables; the cause may lie outside them"
		}
		return "flaky: " + text
	case runlog.Regressed:
		if c.Bugs()[0].Weak {
			return failedBefore("this command has ended like this", status.LastFix)
		}
		if onlyVerdict(c.Bugs()[0]) {
			return failedBefore("this test has failed", status.LastFix)
		}
		if status.LastFix == nil {
			return "regressed"
		}
		return "regressed; last time it went away" + After(status.LastFix)
	case runlog.Fixed:
		if status.LastFix == nil {
			return "fixed"
		}
		return "fixed; it went away " + age(status.LastFix.Timestamp, c.Now) + " ago" + After(status.LastFix)
	}
	return ""
}

// failedBefore stands for "regressed" where nothing shows that a failure is the earlier one.
func failedBefore(what string, fix *runlog.Fix) string {
	text := what + " before, maybe for another reason"
	if fix != nil && After(fix) != "" {
		text += ", and passed" + After(fix)
	}
	return text
}

// history returns what earlier runs say of this one.
func (c Crash) history() []Fact {
	facts := []Fact{{"changed", c.changed()}, {"state", c.state()}}
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Text == "" })
}

// changes adds what changed since the last pass, and the last fix, to the output of show.
func (p *page) changes(c Crash) {
	if s := c.SincePass; c.changed() != "" {
		p.heading("Changed since the last pass")
		p.changeLists(s.Commits, s.Files, s.MoreFiles, s.Env, s.Program)
	}
	if fix := c.Status.LastFix; fix != nil && After(fix) != "" {
		p.heading("Last time it went away after this change, " + age(fix.Timestamp, c.Now) + " ago")
		p.changeLists(fix.Commits, fix.Files, fix.MoreFiles, fix.Env, fix.Program)
		p.list("commands", fix.Commands)
		p.quote(safeLines(fix.Diff))
	}
}

func (p *page) changeLists(commits, files []string, moreFiles int, env []string, program bool) {
	p.list("commits", commits)
	if moreFiles > 0 {
		files = append(slices.Clip(files), "and "+Count(moreFiles, "more file"))
	}
	p.list("files", files)
	p.rows(row{label: "variables", text: strings.Join(env, " ")})
	if program {
		p.rows(row{label: "program", text: "the executable changed"})
	}
}

func (p *page) list(label string, items []string) {
	for _, item := range items {
		p.rows(row{label: label, text: item})
		label = ""
	}
}
