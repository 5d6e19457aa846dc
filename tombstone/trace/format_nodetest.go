package trace

import (
	"cmp"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// nodeTest reads the failures from node --test, as TAP or from its spec reporter:
//
//	not ok 2 - removes stock         test at stock.test.js:4:1
//	  ---                            ✖ removes stock (0.7ms)
//	  error: 'must not go negative'    AssertionError: must not go negative
type nodeTest struct{}

func init() { register(nodeTest{}) }

func (nodeTest) clues() []clue {
	return []clue{{"not ok ", tierFatal}, {"✖ failing tests:", tierFatal}, {"✖ ", 0}}
}

func (nodeTest) read(o *output, i int) *report {
	var r *report
	if o.line(i) == "✖ failing tests:" {
		const reach = 4
		r = readSpecFailure(o, o.next(i+1, reach, startsWith("✖ ")))
	} else if o.lastReport != nil && i <= o.floor+1 && strings.HasPrefix(o.line(i), "✖ ") {
		r = readSpecFailure(o, i)
	} else if isUnlistedSpecFailure(o, i) {
		r = readSpecFailure(o, i)
	} else if title, ok := strings.CutPrefix(o.trimmed(i), "not ok "); ok && !strs.ContainsAny(title, "# TODO", "# SKIP") {
		r = readTAPFailure(o, i, strings.TrimSpace(strings.TrimPrefix(strings.TrimLeft(title, "0123456789"), " - ")))
	}
	if r == nil || strings.Trim(r.message, "'") != "test failed" {
		return r
	}
	// The file crashed outside any test, and its output is relayed above.
	const reach = 80
	var relayed []string
	for _, line := range o.slice(i-reach, i) {
		line, _ = cutAnyPrefix(line, "# ", "#")
		relayed = append(relayed, line)
	}
	if inner := o.quoted(relayed); inner != nil {
		r.adopt(inner)
		r.test = ""
	}
	return r
}

// isUnlistedSpecFailure recognises a failure in a run that was cut short before its list of failing tests.
func isUnlistedSpecFailure(o *output, i int) bool {
	const reach = 2000
	if title := o.trimmed(i); !strings.HasPrefix(title, "✖ ") || !strings.HasSuffix(title, "ms)") {
		return false
	}
	hasStack := o.next(i+1, o.blockEnd(i+1, indentOf(o.line(i)))-i-1, isJSFrame) >= 0
	return hasStack && o.next(i, reach, startsWith("✖ failing tests:")) < 0
}

func readSpecFailure(o *output, title int) *report {
	if title < 0 {
		return nil
	}
	r := readJSFailure(o, title+1, o.blockEnd(title+1, indentOf(o.line(title))))
	r.start = title
	r.test, _, _ = cutLast(strings.TrimPrefix(o.trimmed(title), "✖ "), " (")
	return r
}

// readTAPStack reads the error that Mocha prints below a test, after its message and
// with no YAML around it. It returns nil if there is none.
func readTAPStack(o *output, i int, title string) *report {
	end := o.blockEnd(i+1, indentOf(o.line(i)))
	frame := o.next(i+1, end-i-1, isJSFrame)
	header := o.next(i+1, max(frame-i-1, 0), func(line string) bool {
		name, _ := splitJSHeader(strings.TrimSpace(line))
		return isErrorName(name)
	})
	if header < 0 {
		return nil
	}
	r := readJSFailure(o, header, end)
	r.start, r.test = i, title
	return r
}

func readTAPFailure(o *output, i int, title string) *report {
	r := &report{message: title, rank: rankLine, inSeries: true, start: i}
	r.test = title
	if o.trimmed(i+1) != "---" {
		return cmp.Or(readTAPStack(o, i, title), r)
	}
	margin := indentOf(o.line(i + 2)) // tape indents the keys further than the dashes
	r.rank, r.end = rankTest, o.blockEnd(i+1, indentOf(o.line(i)))
	var declared []Frame
	fields := map[string]string{}
	for at := i + 2; at < r.end; at++ {
		if indentOf(o.line(at)) != margin {
			continue
		}
		key, value, _ := strings.Cut(o.trimmed(at), ": ")
		block := o.slice(at+1, o.blockEnd(at+1, margin))
		fields[key] = value
		if isOneOf(value, "|", "|-", "|+", ">", ">-", ">+") { // YAML's marks for text on the lines below
			value = sentence(o.line(at+1), block[min(1, len(block)):])
			fields[key] = value
		} else if len(value) > 1 && strings.ContainsAny(value[:1], "'\"`") {
			value = strings.TrimSuffix(value[1:], value[:1])
		}
		switch key {
		case "error", "message":
			r.message = cmp.Or(value, r.message)
		case "name":
			r.name = value
		case "failureType":
			r.runtime = "node"
			if value == "subtestsFailed" {
				r.test = ""
			}
		case "location":
			if file, line, ok := splitPlace(value); ok {
				declared = []Frame{jsFrameAt(o, "", file, line)}
			}
		case "stack":
			for _, line := range block {
				if function, file, line, ok := splitJSFrame("at " + strings.TrimPrefix(strings.TrimSpace(line), "at ")); ok {
					r.frames = append(r.frames, jsFrameAt(o, function, file, line))
				}
			}
		}
	}
	if !hasOwn(r.frames) {
		r.frames = append(r.frames, declared...)
	}
	if fields["operator"] != "" && margin > indentOf(o.line(i+1)) {
		explainTape(o, r, fields)
	}
	return r
}

// explainTape completes a failure from tape, whose "not ok" is one check, most often
// with a stock title. The test is named by the comment above its checks:
//
//	# parses a list
//	not ok 7 should be deeply equivalent
//	  ---
//	    operator: deepEqual
//	    expected: [ 1 ]
//	    actual:   []
func explainTape(o *output, r *report, fields map[string]string) {
	const reach = 5000
	comment := o.above(r.start, reach, func(line string) bool { return line == Gap || strings.HasPrefix(line, "# ") })
	if name, ok := strings.CutPrefix(o.line(comment), "# "); ok {
		r.test = name
	}
	r.message = withValues(r.message, []string{"expected: " + fields["expected"], "actual: " + fields["actual"]})
	if function, file, line, ok := splitJSFrame("at " + fields["at"]); ok && !hasOwn(r.frames) {
		r.frames = append(r.frames, jsFrameAt(o, function, file, line))
	}
}
