package trace

import (
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// perl reads Perl's die and confess, and Test::More's failures:
//
//	feed has no header row at lib/Feed.pm line 7.
//		Feed::check("feed.xml") called at feed.pl line 3
type perl struct{}

func init() { register(perl{}) }

func (perl) clues() []clue {
	return []clue{{" line ", 0}, {".pl line ", tierTrace}, {".pm line ", tierTrace}, {".t line ", tierFatal}}
}

var perlLine = pattern{expr: `^(.*?) at ((?:/.*?)?\S+|\(eval \d+\)) line (\d+)(?:(?:, <.*> (?:line|chunk) \d+)?(?: during global destruction)?\.|(, (?:near .*|at EOF|at end of line|within .*)))$`}

// proveProgress is the line that prove leaves unfinished while a file runs, so that
// the file's error goes on from it. The second form is that of parallel jobs.
//
//	t/feed.t ...... 1/? feed has no header row at lib/Feed.pm line 7.
var proveProgress = pattern{expr: `^(?:(?:\[[\d:]+\] )?\S+ \.{2,} (?:\d+/(?:\d+|\?) +)?|===\( *\d+;\d+ [^)]*\)=*)`}

func (perl) read(o *output, i int) *report {
	line := o.line(i)
	if !strings.Contains(line, " at ") || indentOf(line) > 0 {
		return nil
	}
	if m := proveProgress.find(line); m != nil && strs.ContainsAny(m[0], ".t ", "===") {
		line = line[len(m[0]):]
	}
	m := perlLine.find(line)
	if m == nil {
		return nil
	}
	r := &report{runtime: "perl", message: m[1] + m[4], rank: rankTrace, mayBeData: true, start: i, end: i + 1}
	r.frames = []Frame{perlFrameAt(o, m[2], m[3])}
	if strings.HasPrefix(line, "#") {
		if title := strings.TrimPrefix(o.line(i-1), "#   "); strings.HasPrefix(title, "Failed test") {
			r.message = title
			r.markFailedTest(title, i-1)
		} else {
			r.message = strings.TrimLeft(m[1], "# ")
			r.markFailedTest("", i)
		}
		for hasAnyPrefix(strings.TrimLeft(o.line(r.end), "# "), "got: ", "expected: ") {
			r.end++
		}
		return r
	}
	// Each "called at" line names the subroutine that holds the place above it.
	for ; indentOf(o.line(r.end)) > 0 && strings.Contains(o.line(r.end), " called at "); r.end++ {
		call, place, _ := cutLast(o.trimmed(r.end), " called at ")
		file, lineNumber, _ := cutLast(place, " line ")
		r.frames[len(r.frames)-1].Function = upTo(call, "(")
		r.frames = append(r.frames, perlFrameAt(o, file, lineNumber))
	}
	isTrailer := startsWith("BEGIN failed--", "Compilation failed in require", "Execution of ", "BEGIN not safe")
	const maxErrors, toVerdict = 12, 4
	if level, _ := logLevel(line); level == levelWarning || isPerlWarning(line) {
		r.rank = rankNone
	} else if trailer := o.next(r.end, maxErrors, isTrailer); trailer >= 0 {
		r.rank, r.symbolic = rankFatal, true
		r.end = o.until(trailer, func(line string) bool { return !isTrailer(line) })
	} else if o.next(r.end, toVerdict, isProveVerdict) >= 0 {
		r.rank = rankFatal
	} else if saysSurvived(line) {
		r.rank = rankHandled
	}
	return r
}

// isProveVerdict recognises the line in which prove says that a file's process failed.
func isProveVerdict(line string) bool { return strings.Contains(line, "Dubious, test returned ") }

// perlFailedTests adds up the counts of failed tests, which Test::More and prove give only file by file.
func perlFailedTests(lines []string) int {
	byTestMore, byProve := 0, 0
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, "# Looks like you failed "); ok {
			byTestMore += number(upTo(rest, " "))
		}
		if before, count, ok := cutLast(line, " Failed: "); ok && strings.Contains(before, " (Wstat: ") {
			byProve += number(upTo(count, ")"))
		}
	}
	return max(byTestMore, byProve)
}

func isPerlWarning(line string) bool {
	return hasAnyPrefix(line, "Use of uninitialized", "Wide character", "Odd number of", "Useless use", "Deep recursion", "Scalar value ", "Use of ") ||
		strs.ContainsAny(line, " isn't numeric", " masks earlier", " redefined at", " used only once", " is deprecated", " is experimental",
			" on closed filehandle", " where operator expected", "(in cleanup)", "during global destruction")
}

func perlFrameAt(o *output, file, line string) Frame {
	return o.frame("", file, number(line), "/perl5/", "/site_perl/", "(eval ")
}
