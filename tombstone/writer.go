package tombstone

import (
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// writer writes JSON that is inert in a terminal and in a CI log. It is used in
// place of encoding/json, which cannot be told what to escape, and whose
// reflection on first use costs more than all the rest of building a tombstone.
type writer struct {
	out   []byte
	flat  bool // one line, with no brace inside a string
	depth int
	empty bool // nothing is in the innermost object or array yet
}

func (w *writer) open(bracket byte) {
	w.out = append(w.out, bracket)
	w.depth++
	w.empty = true
}

func (w *writer) close(bracket byte) {
	if w.depth--; !w.empty {
		w.newline()
	}
	w.out = append(w.out, bracket)
	w.empty = false
}

func (w *writer) newline() {
	if w.flat {
		return
	}
	w.out = append(w.out, '\n')
	for range w.depth {
		w.out = append(w.out, "  "...)
	}
}

// next starts an element of an array or a member of an object.
func (w *writer) next() {
	if !w.empty {
		w.out = append(w.out, ',')
	}
	w.empty = false
	w.newline()
}

func (w *writer) key(name string) *writer {
	w.next()
	w.out = append(append(append(w.out, '"'), name...), `":`...)
	if !w.flat {
		w.out = append(w.out, ' ')
	}
	return w
}

func (w *writer) null()       { w.out = append(w.out, "null"...) }
func (w *writer) bool(b bool) { w.out = strconv.AppendBool(w.out, b) }
func (w *writer) int(n int)   { w.out = strconv.AppendInt(w.out, int64(n), 10) }

func (w *writer) float(f float64) {
	format := byte('f')
	switch size := math.Abs(f); {
	case math.IsNaN(f), math.IsInf(f, 0):
		f = 0
	case size >= 1e15, size != 0 && size < 1e-6:
		format = 'e'
	}
	w.out = strconv.AppendFloat(w.out, f, format, -1, 64)
}

func (w *writer) string(s string) {
	w.out = append(w.out, '"')
	var previous rune
	for _, r := range s {
		switch {
		case r == '"', r == '\\':
			w.out = append(w.out, '\\', byte(r))
		case r == '\n':
			w.out = append(w.out, `\n`...)
		case r == '\t':
			w.out = append(w.out, `\t`...)
		case r == '{' || r == '}':
			if w.flat { // upstream's converter takes any brace for the object's
				w.escape(r)
			} else {
				w.out = append(w.out, byte(r))
			}
		case r == previous && (r == '#' || r == ':'), // CI runners obey ##[...], ##vso[...] and ::...::
			(r < ' ' || r > '~') && !strconv.IsPrint(r):
			w.escape(r)
		default:
			w.out = utf8.AppendRune(w.out, r)
		}
		previous = r
	}
	w.out = append(w.out, '"')
}

func (w *writer) escape(r rune) {
	const hex = "0123456789abcdef"
	for _, unit := range utf16.AppendRune(make([]uint16, 0, 2), r) {
		w.out = append(w.out, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
	}
}

// optional writes a string member unless it is empty.
func (w *writer) optional(name, s string) {
	if s != "" {
		w.key(name).string(s)
	}
}

// flag writes a boolean member if it is true.
func (w *writer) flag(name string, set bool) {
	if set {
		w.key(name).bool(true)
	}
}

// object writes the members that fill writes.
func object[T any](w *writer, value T, fill func(*writer, T)) {
	w.open('{')
	fill(w, value)
	w.close('}')
}

func objects[T any](w *writer, values []T, fill func(*writer, T)) {
	w.open('[')
	for _, value := range values {
		w.next()
		object(w, value, fill)
	}
	w.close(']')
}

func (w *writer) strings(values []string) {
	w.open('[')
	for _, value := range values {
		w.next()
		w.string(value)
	}
	w.close(']')
}
