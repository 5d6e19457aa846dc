package trace

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// snippet returns the lines of a report that show its error and nearest frames.
// Where the error is not at the top, as in Python, it is written out afresh, so
// that it survives the snippet being cut short.
func (o *output) snippet(r *report) string {
	const nearTop = 5
	lines := o.slice(r.start, min(r.end, r.start+maxSnippetLines))
	says := cmp.Or(strs.Clip(r.message, 30), r.name)
	at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, says) })
	if at >= 0 && at < nearTop && !strings.HasPrefix(lines[at], "{") {
		return strings.TrimRight(strings.Join(dedent(lines), "\n"), "\n")
	}
	text := strings.TrimSuffix(strings.TrimPrefix(r.name+": "+tidy(r.message), ": "), ": ")
	frames, _ := innermost(r.frames)
	if own := slices.IndexFunc(frames, func(f Frame) bool { return f.Own }); own >= nearTop {
		frames = slices.Concat(frames[:nearTop-2], frames[own:])
	}
	for _, f := range frames[:min(len(frames), maxSnippetLines-1)] {
		text += "\n    at " + describeFrame(f)
	}
	return text
}

// placeOf returns "path:line", or as much of it as is known.
func placeOf(f Frame) string {
	if f.Line == 0 {
		return f.File
	}
	return f.File + ":" + strconv.Itoa(f.Line)
}

func describeFrame(f Frame) string {
	place := placeOf(f)
	if f.Function == "" || place == "" {
		return f.Function + place
	}
	return f.Function + " (" + place + ")"
}
