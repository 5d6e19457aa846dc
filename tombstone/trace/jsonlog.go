package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// jsonLog reads structured log records, and the traces inside them:
//
//	{"level":"error","msg":"cannot start","stack":"TypeError: ...\n    at ..."}
type jsonLog struct{}

func init() { register(jsonLog{}) }

func (jsonLog) clues() []clue {
	return []clue{
		{`{"`, 0}, {`\n    at `, tierTrace}, {`\n\tat `, tierTrace}, {`"stacktrace"`, tierTrace}, {`[running]:\n`, tierTrace},
		{`"fatal"`, tierFatal}, {`"FATAL"`, tierFatal}, {`"level":60`, tierFatal},
		{`:"error"`, tierLine}, {`"ERROR"`, tierLine}, {`"level":50`, tierLine},
	}
}

// A logRecord is the fields of a record that matter, under any logger's names for them.
type logRecord struct {
	level                       level
	message, cause, kind, stack string
	site                        Frame   // of the logging call
	raised                      *report // an exception given as data
}

func (jsonLog) read(o *output, i int) *report {
	if !strings.HasPrefix(o.line(i), `{"`) {
		return nil
	}
	var record logRecord
	_, fields, _ := strings.Cut(o.raw[i], `{"`) // the line in full, however long
	object := gjson.Parse(`{"` + fields)
	record.collect(object, "", 0)
	if strings.Contains(fields, `"exc_type"`) {
		record.raised = structuredTraceback(o, object.Get("exception"))
	}
	return record.report(o, i)
}

// report ranks the record at line i.
func (record *logRecord) report(o *output, i int) *report {
	r := &report{start: i}
	if record.level == levelInfo || record.level == levelNone && record.stack == "" && record.cause == "" {
		return r
	}

	r.message = strings.Join(decodedLines(record.message), " ")
	if cause := decodedLines(record.cause)[0]; !strings.Contains(r.message, cause) {
		r.message = strings.TrimPrefix(r.message+": "+cause, ": ")
	}
	if kind := decodedLines(record.kind)[0]; isTypeName(kind) {
		r.name = kind
	}
	stack := decodedLines(cmp.Or(record.stack, record.cause, record.message))
	if inner := cmp.Or(record.raised, o.quoted(stack)); inner != nil {
		r.adopt(inner)
	} else if r.frames = loggedGoFrames(o, stack); r.frames != nil {
		r.runtime = "go"
	}

	switch {
	case r.message == "" && r.name == "":
	case record.level == levelFatal:
		r.rank = rankFatal
	case record.level == levelWarning && r.frames == nil:
	case record.level == levelWarning || saysSurvived(record.message):
		r.rank = rankHandled
	case r.frames != nil:
		r.rank = rankTrace
	case isEpilogue(strings.ToLower(r.message)):
		r.rank = rankFooter
	default:
		r.rank = rankLine
	}
	r.casual = record.level == levelNone && r.frames == nil
	if site := record.site; r.frames == nil && site.File != "" && isPrintable(site.Function+site.File) {
		r.frames = []Frame{o.frame(site.Function, site.File, site.Line)}
		r.frames[0].Own = r.frames[0].Own && !strings.Contains(site.File, "@v")
	}
	return r
}

// setSite takes the place of the logging call, if it is one.
func (record *logRecord) setSite(place string) {
	if file, line, ok := splitPlace(place); ok && languageOf(file) != "" {
		record.site = Frame{File: file, Line: line}
	}
}

// structuredTraceback reads structlog's list of exceptions, which has the last one first.
func structuredTraceback(o *output, exceptions gjson.Result) *report {
	var last *report
	for _, exception := range exceptions.Array() {
		r := &report{runtime: "python", name: exception.Get("exc_type").Str, message: decodedLines(exception.Get("exc_value").Str)[0]}
		if !isTypeName(r.name) {
			break
		}
		for _, frame := range slices.Backward(exception.Get("frames").Array()) {
			function, file := decodedLines(frame.Get("name").Str)[0], decodedLines(frame.Get("filename").Str)[0]
			r.frames = append(r.frames, pythonFrameAt(o, function, file, number(frame.Get("lineno").Raw)))
		}
		if last == nil {
			last = r
		} else {
			last.causedBy(r)
		}
	}
	return last
}

// collect fills the record from an object, which is the value of the key parent.
func (record *logRecord) collect(object gjson.Result, parent string, depth int) {
	const maxDepth = 2
	isError := isOneOf(parent, "err", "error", "exception", "thrown")
	object.ForEach(func(key, value gjson.Result) bool {
		name := strings.ToLower(key.Str)
		switch {
		case value.IsObject() && depth < maxDepth && inList(name, " err error exception thrown fields log context "):
			record.collect(value, name, depth+1)
		case value.IsObject() && name == "source" && value.Get("line").Exists():
			record.site = Frame{Function: value.Get("function").Str, File: value.Get("file").Str, Line: number(value.Get("line").Raw)}
		case inList(name, " level severity levelname level_name lvl log.level loglevel @l ") && !isError:
			record.level = cmp.Or(record.level, jsonLevel(value))
		case value.Type == gjson.String:
			record.set(name, value.Str, isError)
		}
		return true
	})
}

// set takes a field of the record or, if isError, of the error object in it.
func (record *logRecord) set(name, value string, isError bool) {
	switch {
	case inList(name, " stack stacktrace stack_trace exc_info traceback backtrace error.stack_trace error.stack @x "),
		inList(name, " exception err error ") && strings.Contains(value, "\n"):
		record.stack = cmp.Or(record.stack, value)
	case inList(name, " err error exception panic error.message ") || isError && name == "message":
		record.cause = cmp.Or(record.cause, value)
	case name == "error.type" || isError && inList(name, " type name class kind "):
		record.kind = cmp.Or(record.kind, value)
	case name == "caller" || name == "source":
		record.setSite(value)
	case inList(name, " msg message event @m @mt "):
		record.message = cmp.Or(record.message, value)
	}
}

// jsonLevel reads a level's name, or pino's and bunyan's number for it.
func jsonLevel(value gjson.Result) level {
	switch {
	case value.Type != gjson.Number:
		return levelNamed(value.Str)
	case value.Num == 60:
		return levelFatal
	case value.Num == 50:
		return levelError
	case value.Num == 40:
		return levelWarning
	case value.Num >= 10 && value.Num <= 30:
		return levelInfo
	}
	return levelNone
}

// loggedGoFrames reads the stack that debug.Stack or zap gives, which has no error of its own.
func loggedGoFrames(o *output, stack []string) []Frame {
	if isGoroutineHeader(stack[0]) {
		stack = stack[1:]
	}
	if len(stack) < 2 || !strings.Contains(stack[1], ".go:") {
		return nil
	}
	frames, _ := goFrames(&output{lines: stack, failure: o.failure}, 0)
	return belowPanic(frames)
}
