package cilog

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"unsafe"
)

// MaskCommands are how the commands start by which a job asks its runner to hide
// a value. Azure's setvariable is one only with issecret=true. The runners
// take them in any letter case.
var MaskCommands = [...]string{"::add-mask::", "##[add-mask]", "##vso[task.setsecret", "##vso[task.setvariable"}

// MaskSpellings returns the [MaskCommands] in the letter cases that people write
// them in, for a search that compares bytes.
func MaskSpellings() []string {
	return append(MaskCommands[:], "::ADD-MASK::", "::Add-Mask::", "::Add-mask::", "::add-Mask::", "##[ADD-MASK]",
		"##vso[task.setSecret", "##vso[task.setVariable", "##vso[task.SetSecret", "##vso[task.SetVariable", "##VSO[TASK.SET")
}

// StartsMask reports whether text starts with one of the [MaskCommands].
func StartsMask(text string) bool {
	return slices.ContainsFunc(MaskCommands[:], func(command string) bool { return hasPrefixFold(text, command) })
}

// hasPrefixFold first tries the byte after the :: or ##, which settles most of a log.
func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && text[2]|0x20 == prefix[2]|0x20 && strings.EqualFold(text[:len(prefix)], prefix)
}

// MaskedSpan returns the place of the value in the mask command that starts at
// position at of text. If it has none, the span is empty and lies at its end.
func MaskedSpan(text string, at int) (start, end int) {
	before, stops := text[max(at-2, 0):at], "\r\n\x00"
	if strings.HasSuffix(before, `"`) || strings.HasSuffix(before, "'") { // in a shell's trace of the echo
		stops += text[at-1 : at]
	}
	command := text[at:]
	if n := strings.IndexAny(command, stops); n >= 0 {
		command = command[:n]
	}
	end = at + len(command)
	head, value, _ := strings.Cut(command, "]")
	if hasPrefixFold(command, MaskCommands[0]) {
		value = command[len(MaskCommands[0]):]
	} else if head := strings.ToLower(head); strings.Contains(head, "setvariable") && !strings.Contains(head, "issecret=true") {
		return end, end
	}
	if inSentence := len(before) == 2 && before[0] > ' ' && before[1] == ' ' && strings.HasPrefix(value, " "); inSentence {
		return end, end
	}
	start = end - len(strings.TrimLeft(value, " \t"))
	return start, start + len(strings.Trim(value, " \t"))
}

// MaskedValues returns the values that text asks a runner to hide, both as they
// are written and with the runner's escapes, such as %0A, undone.
func MaskedValues(text string) []string {
	var values []string
	for _, lead := range [...]string{"::", "##"} {
		for from := 0; ; {
			n := strings.Index(text[from:], lead)
			if n < 0 {
				break
			}
			at := from + n
			from = at + 1
			if !StartsMask(text[at:]) {
				continue
			}
			start, end := MaskedSpan(text, at)
			from = max(end, from)
			if start == end {
				continue
			}
			values = append(values, text[start:end])
			if decoded, err := url.PathUnescape(strings.ReplaceAll(text[start:end], "%AZP25", "%25")); err == nil && decoded != text[start:end] {
				values = append(values, decoded)
			}
		}
	}
	return values
}

// ObeysMasks reports whether env is that of a job whose runner hides masked values.
func ObeysMasks(env []string) bool {
	return slices.Contains(env, "GITHUB_ACTIONS=true") || slices.Contains(env, "TF_BUILD=True")
}

// MaskWatcher finds the mask commands of a stream as soon as their lines end.
type MaskWatcher struct {
	Found func(values []string) // if nil, nothing is looked for
	line  []byte                // the start of the line that has not ended yet
}

// Watch takes the next piece of the stream.
func (w *MaskWatcher) Watch(piece []byte) {
	if w.Found == nil {
		return
	}
	if first := bytes.IndexByte(piece, '\n'); first >= 0 {
		last := bytes.LastIndexByte(piece, '\n')
		w.hold(piece[:first])
		w.search(w.line)
		w.search(piece[first:last])
		w.line, piece = w.line[:0], piece[last+1:]
	}
	w.hold(piece)
}

func (w *MaskWatcher) hold(part []byte) {
	const longestLine = 16 << 10
	w.line = append(w.line, part[:min(len(part), longestLine-len(w.line))]...)
}

func (w *MaskWatcher) search(lines []byte) {
	// The output is searched where it lies, since that of C++ or Rust has :: in nearly every piece.
	values := MaskedValues(unsafe.String(unsafe.SliceData(lines), len(lines)))
	for i, value := range values {
		values[i] = strings.Clone(value) // The relay reuses its buffer.
	}
	if values != nil {
		w.Found(values)
	}
}
