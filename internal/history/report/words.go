package report

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

// The functions here put facts into words. Their results are not yet safe.

// ownWords reports whether the message is the wrapper's account of ending the
// command or failing to start it, which scripts match.
func ownWords(t *tombstone.Tombstone) bool {
	return t.Cause == tombstone.CauseTimeout || t.Cause == tombstone.CauseStall || t.Cause == tombstone.CauseStart
}

// ending completes a sentence whose subject is the command.
func ending(t *tombstone.Tombstone) string {
	if t.Cause == tombstone.CauseStart {
		return outcome(t)
	}
	return outcome(t) + " after " + seconds(t.ElapsedS)
}

// outcome is ending without the length of the run.
func outcome(t *tombstone.Tombstone) string {
	switch {
	case t.Cause == tombstone.CauseLogged:
		return "printed an error"
	case t.Cause == tombstone.CauseStart:
		return "could not start"
	case t.Cause == tombstone.CauseTimeout:
		return "ran out of time"
	case t.Cause == tombstone.CauseStall:
		return "fell silent and was ended"
	case t.Cause == tombstone.CauseOOM:
		return "was killed for lack of memory"
	case t.Signal != "":
		return "was killed by " + string(t.Signal)
	case !t.ErrorFound() && (strings.HasPrefix(t.Message, "ended by exception ") || strings.HasPrefix(t.Message, "exited with status ")):
		return t.Message // It has the whole of a Windows status, and ExitCode only a byte.
	case t.ExitCode == 0:
		return "failed"
	}
	return "exited with status " + strconv.Itoa(t.ExitCode)
}

// signalOnly reports whether the message just names the signal, as in "killed by
// SIGSEGV (segmentation fault)", and returns what it says the signal means.
func signalOnly(t *tombstone.Tombstone) (meaning string, ok bool) {
	rest, ok := strings.CutPrefix(t.Message, "killed by "+string(t.Signal))
	return strings.Trim(rest, " ()"), ok && t.Cause == tombstone.CauseSignal
}

// findings returns what the wrapper saw that the command's output does not say.
func findings(t *tombstone.Tombstone) []Fact {
	var found []Fact
	if meaning, ok := signalOnly(t); ok && meaning != "" {
		found = append(found, Fact{"signal", meaning})
	}
	found = append(found, hangFindings(t)...)
	found = append(found, crashFindings(t)...)
	r := t.Resources
	if r == nil {
		return found
	}
	if r.OOM != nil || t.Cause == tombstone.CauseOOM {
		text := "out of memory: "
		if r.OOM != nil && !r.OOM.Conclusive {
			text = "possibly " + text
		}
		text += memoryUse(r)
		if r.OOM != nil && r.OOM.Evidence != "" {
			text += "; " + r.OOM.Evidence
		}
		found = append(found, Fact{"memory", text})
	}
	for _, e := range r.Exhausted {
		found = append(found, Fact{"limit", cmp.Or(e.Detail, e.Resource)})
	}
	return found
}

func memoryUse(r *tombstone.Resources) string {
	text := "peak " + Megabytes(r.PeakRSSMB)
	if r.MemoryLimitMB > 0 {
		text += ", limit " + Megabytes(r.MemoryLimitMB)
	}
	return text
}

func causeText(c tombstone.ChainedError, cwd string) string {
	text := headline(c.ErrorName, c.Message)
	if c.Location != "" {
		text += " (" + relative(c.Location, cwd) + ")"
	}
	return text
}

func headline(errorName, message string) string {
	return (&tombstone.Tombstone{ErrorName: errorName, Message: message}).Headline()
}

// place returns the location with the function that is there, if a frame names it.
func place(t *tombstone.Tombstone, dir string) string {
	for _, f := range t.Frames {
		if f.Function != "" && f.Place() == t.Location {
			return relative(t.Location, dir) + " in " + functionName(f)
		}
	}
	return relative(t.Location, dir)
}

// functionName leaves out the import path that Go puts before a package's name.
func functionName(f tombstone.Frame) string {
	if !strings.HasSuffix(f.File, ".go") {
		return f.Function
	}
	name, _, _ := strings.Cut(f.Function, "[") // a type argument has a path of its own
	return f.Function[strings.LastIndexByte(name, '/')+1:]
}

// relative shortens a path that is below dir.
func relative(path, dir string) string {
	if dir == "" {
		return path
	}
	return strings.TrimPrefix(path, dir+string(filepath.Separator))
}

func seen(count int, first, now time.Time) string {
	if count == 1 {
		return "for the first time"
	}
	return fmt.Sprintf("%d times, first %s ago", count, age(first, now))
}

// age returns the time since then in its largest unit: "40s", "3h", "12d".
func age(then, now time.Time) string {
	d := max(0, now.Sub(then))
	switch {
	case d < time.Minute:
		return strconv.Itoa(int(d.Seconds())) + "s"
	case d < time.Hour:
		return strconv.Itoa(int(d.Minutes())) + "m"
	case d < 48*time.Hour:
		return strconv.Itoa(int(d.Hours())) + "h"
	}
	return strconv.Itoa(int(d.Hours()/24)) + "d"
}

func seconds(s float64) string {
	d := time.Duration(math.Min(s, 1e9) * float64(time.Second))
	switch {
	case d < time.Second:
		return strconv.FormatInt(d.Round(time.Millisecond).Milliseconds(), 10) + "ms"
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// Megabytes returns an amount of memory or disk with its unit.
func Megabytes(mb float64) string {
	switch {
	case mb >= 10<<10:
		return fmt.Sprintf("%.1f GB", mb/1024)
	case mb >= 10:
		return fmt.Sprintf("%.0f MB", mb)
	}
	return fmt.Sprintf("%.1f MB", mb)
}

// Count returns a number with a noun that takes an s in the plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
