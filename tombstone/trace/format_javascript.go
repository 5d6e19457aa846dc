package trace

import (
	"net/url"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// javascript reads an error's stack as V8 formats it, wherever a program
// printed it. What Node, Deno and Bun put around an uncaught one is in their files.
//
//	TypeError: x is not a function
//	    at total (/src/cart.js:3:49)
type javascript struct{}

func init() { register(javascript{}) }

func (javascript) clues() []clue { return []clue{{"    at ", tierTrace}} }

func (javascript) read(o *output, i int) *report {
	if !isJSFrame(o.line(i)) {
		return nil
	}
	const maxMessageLines = 60
	header := o.previous(i-1, maxMessageLines, func(line string) bool {
		name, _ := jsHeader(line)
		return name != "" && indentOf(line) < indentOf(o.line(i))
	})
	name, message := jsHeader(o.line(header))
	if header < 0 && i > o.floor {
		header = i - 1
		name, message = splitJSHeader(o.trimmed(header))
	}
	if name == "" || name == "File" || message == "" && !isErrorName(name) { // or a label, such as "Stack:" or Vite's "File:"
		return readJSProperties(o, i)
	}
	// console.error("Error:", err) puts a label before the real header.
	if inner, text := splitJSHeader(message); levelNamed(name) != levelNone && text != "" && (isErrorName(inner) || inner != "" && name != "Error") {
		name, message = inner, text
	}
	r := readJSError(o, header, name+": "+message)
	r.end = max(r.end, i+1)
	r.rank = o.printedRank(header, r.end)
	if strings.HasSuffix(r.name, "Warning") {
		r.rank = rankNone
	}
	return r
}

// readJSProperties reads a stack whose first line was cut off, and takes a message from the error's properties.
func readJSProperties(o *output, i int) *report {
	r := &report{runtime: "node", start: i}
	r.frames, r.end = jsFrames(o, i)
	if !strings.HasSuffix(o.line(r.end-1), "{") {
		return r
	}
	end := o.blockEnd(r.end, 0)
	var facts []string
	for _, line := range o.slice(r.end, end) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if isOneOf(key, "code", "syscall", "path") {
			facts = append(facts, strings.Trim(value, "',"))
		}
	}
	r.end = end
	if facts != nil {
		r.message, r.rank = strings.Join(facts, " "), rankLine
	}
	return r
}

// jsHeader finds "Name: message" or "Name [CODE]: message" in a line, after
// whatever a logger or a progress bar left in front of it.
func jsHeader(line string) (name, message string) {
	for at := 0; at < len(line); at++ {
		end := at
		for end < len(line) && (isAlnum(line[end]) || line[end] == '_' || line[end] == '$') {
			end++
		}
		word, rest := line[at:end], line[end:]
		if strings.HasPrefix(rest, " [") {
			if code, after, ok := strings.Cut(strs.Clip(rest, 80), "]"); ok && !strings.Contains(code[1:], " ") {
				rest = rest[len(strs.Clip(rest, 80))-len(after):]
			}
		}
		alone := rest == "" && strings.TrimSpace(line[:at]) == ""
		if (alone || rest == ":" || strings.HasPrefix(rest, ": ")) && (isErrorName(word) || hasAnySuffix(word, "Warning") && word != "Warning") {
			return word, strings.TrimSpace(strings.TrimPrefix(rest, ":"))
		}
		at = end
	}
	return "", ""
}

// splitJSHeader splits text that begins with the header of an error of any class.
func splitJSHeader(text string) (name, message string) {
	head, message, _ := strings.Cut(text+" ", ": ")
	name = strings.TrimSpace(upTo(head, " ["))
	if !isTypeName(name) || name == strings.ToUpper(name) || !isUpper(name[0]) && !isErrorName(name) {
		return "", text
	}
	return name, strings.TrimSpace(message)
}

// readJSError reads the error whose header, at line i, is given without any
// lead-in: its message, frames, properties and causes.
func readJSError(o *output, i int, header string) *report {
	r := readJSStack(o, i, header)
	if strings.HasSuffix(o.line(r.end-1), "{") {
		end := o.blockEnd(r.end, indentOf(o.line(i)))
		for at := r.end; at < end; at++ {
			text, isCause := cutAnyPrefix(o.trimmed(at), "[cause]: ", "cause: ")
			if name, _ := jsHeader(text); isCause || name != "" && (isJSFrame(o.line(at+1)) || text[0] == '[') {
				cause := readJSStack(o, at, text)
				r.causedBy(cause)
				at = cause.end - 1
			}
		}
		r.end = end
		if o.trimmed(end) == "}" {
			r.end++
		}
	}
	for {
		text, ok := cutAnyPrefix(o.trimmed(r.end), "Caused by: ", "caused by: ")
		if !ok {
			return r
		}
		cause := readJSStack(o, r.end, text)
		r.causedBy(cause)
		r.end = cause.end
	}
}

// readJSStack reads one header and the frames that follow its message.
func readJSStack(o *output, i int, header string) *report {
	r := &report{runtime: "node", start: i, end: i + 1}
	header = strings.TrimSpace(header)
	// An error with no frames is inspected as "[Error: message]".
	bare := strings.TrimSuffix(strings.TrimSuffix(header, " {"), ",")
	stackless := strings.HasPrefix(bare, "[") && strings.HasSuffix(bare, "]")
	if stackless {
		header = bare[1 : len(bare)-1]
	}
	r.name, r.message = splitJSHeader(header)
	const maxMessageLines = 100
	first := o.next(i+1, maxMessageLines, func(line string) bool { return isJSFrame(line) || isNodeFooter(line) })
	if strings.HasPrefix(r.message, "Command failed") {
		// The message quotes the child's stderr, which may hold a stack too.
		first = max(first, o.next(i+1, maxMessageLines, startsWith("at genericNodeError", "at checkExecSyncError", "at ChildProcess.exithandler")))
	}
	if stackless || first < 0 || !isJSFrame(o.line(first)) || r.name == "" && first > i+1 {
		if !stackless && !isErrorName(r.name) {
			r.name, r.message = "", header // a thrown string
		}
		return r
	}
	r.message = sentence(r.message, o.slice(i+1, first))
	r.frames, r.end = jsFrames(o, first)
	return r
}

// jsFrames reads the frames from line i on and returns where they end.
func jsFrames(o *output, i int) ([]Frame, int) {
	frames := make([]Frame, 0, 32) // on the stack, so that the heap gets one copy of the right size
	for ; ; i++ {
		if function, file, line, ok := splitJSFrame(o.line(i)); ok {
			frames = append(frames, jsFrameAt(o, function, file, line))
		} else if !strings.Contains(o.line(i), "lines matching cause stack trace") {
			return append([]Frame(nil), frames...), i
		}
	}
}

func isJSFrame(line string) bool {
	_, _, _, ok := splitJSFrame(line)
	return ok
}

// splitJSFrame reads "at function (place)" or "at place".
func splitJSFrame(text string) (function, file string, line int, ok bool) {
	text, ok = strings.CutPrefix(unindented(text), "at ")
	if !ok {
		return "", "", 0, false
	}
	place := strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(text, " {"), ","), "async ")
	if name, inner, named := strings.Cut(place, " ("); named && strings.HasSuffix(inner, ")") {
		function, place = name, inner[:len(inner)-1]
	}
	builtIn := hasAnyPrefix(place, "<anonymous>", "native", "index ", "unknown") && !strings.Contains(place, "/")
	if builtIn || strings.HasPrefix(place, "eval at ") || function != "" && consistsOf(place, "0123456789:") {
		return function, "", 0, true
	}
	file, line, ok = splitPlace(place)
	return function, file, line, ok && !strings.Contains(file, ") in ")
}

func jsFrameAt(o *output, function, file string, line int) Frame {
	if path, ok := strings.CutPrefix(file, "file://"); ok {
		file = upTo(path, "?")
		if strings.Contains(file, "%") {
			if plain, err := url.PathUnescape(file); err == nil && isPrintable(plain) {
				file = plain
			}
		}
	}
	if hasAnyPrefix(file, "node:", "internal/", "ext:", "deno:", "bun:", "jsr:", "npm:", "http:", "https:", "wasm:", "[eval]-", "[stdin]-", "evalmachine.") ||
		isOneOf(file, "undefined", "native", "events.js", "fs.js", "net.js", "vm.js", "module.js", "child_process.js") {
		return Frame{Function: function, File: file, Line: line}
	}
	return o.frame(function, file, line, "/deno/npm/", "/.yarn/", "/.bun/")
}
