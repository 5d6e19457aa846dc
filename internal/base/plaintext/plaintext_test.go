package plaintext

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var cleanCases = []struct{ name, raw, want string }{
	{"plain", "a\tb\n日本語 é\n", "a\tb\n日本語 é\n"},
	{"CRLF", "a\r\nb\r\r\n", "a\nb\n"},
	{"colour", "\x1b[1;31merror\x1b[0m: x", "error: x"},
	{"gcc's colour", "a\x1b[01;31m\x1b[Kb\x1b[m\x1b[Kc", "abc"},
	{"character set", "a\x1b(B\x1b[mb\x1b=\x1b7", "ab"},
	{"link", "\x1b]8;;https://example.com\x1b\\text\x1b]8;;\x1b\\", "text"},
	{"title", "\x1b]0;title\aError", "Error"},
	{"unterminated title", "\x1b]0;x\nError: y\n", "0;x\nError: y\n"},
	{"unterminated colour", "\x1b[31\nError", "\nError"},
	{"eight-bit colour", "\u009b31mred", "red"},
	{"progress", "10%\r a long 50%\rdone\nnext", "done\nnext"},
	{"last progress stays", "10%\r20%\r", "20%"},
	{"erased progress", "10%\r\x1b[KError", "Error"},
	{"spinner", "⠙\x1b[1G\x1b[0K⠹\x1b[1G\x1b[0Knpm error", "npm error"},
	{"cursor far left", "50%\x1b[1000D60%", "60%"},
	{"redrawn block", "keep\na 1\nb 1\n\x1b[2Aa 2\nb 2\n", "keep\na 2\nb 2\n"},
	{"erased block", "keep\na\nb\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gend\n", "keep\nend\n"},
	{"erased below", "keep\na\nb\n\x1b[2F\x1b[Jend", "keep\nend"},
	{"up and down again", "a\nError\n\x1b[2A\rb\r\x1b[2Bend", "b\nError\nend"},
	{"cleared screen", "Error\x1b[2J\x1b[Hnext", "Error\nnext"},
	{"backspace", "N\bNA\bA |\b/\b", "NA "},
	{"CRLF script", "sh: 2: make\r: not found\n", "sh: 2: make: not found\n"},
	{"controls", "a\x00b\a\x7f\u0090c", "abc"},
	{"invisible", "a\u200bb\u202ec\ufeffd\U000e0041e\ufe0f\u3164\u00ad", "abcde"},
	{"separators", "a\u2028b\fc", "a\nb\nc"},
	{"bad bytes", "a\xffb\xe4\xb8", "a\ufffdb\ufffd\ufffd"},
}

func TestClean(t *testing.T) {
	for _, c := range cleanCases {
		if got := Clean(c.raw); got != c.want {
			t.Errorf("%s: Clean(%q) = %q, want %q", c.name, c.raw, got, c.want)
		}
	}
}

func TestEveryByteIsJudgedAtEveryPlaceInAWord(t *testing.T) {
	for c := range 256 {
		for at := range 20 {
			text := []byte(strings.Repeat("~ ", 12))
			text[at] = byte(c)
			want := at
			if ' ' <= c && c <= '~' || c == '\t' {
				want = len(text)
			}
			if got := visiblePrefix(string(text), false); got != want {
				t.Fatalf("%q: %d bytes are visible, want %d", text, got, want)
			}
		}
	}
}

func TestOneLine(t *testing.T) {
	if got := OneLine(" a\r\n\t\x1b[1mb\u2028c "); got != "a b c" {
		t.Errorf("got %q", got)
	}
}

func TestHeadAndTail(t *testing.T) {
	for _, c := range []struct {
		n          int
		head, tail string
	}{{-1, "", ""}, {0, "", ""}, {1, "…", "…"}, {3, "a日…", "…本z"}, {4, "a日本z", "a日本z"}, {9, "a日本z", "a日本z"}} {
		if head, tail := Head("a日本z", c.n), Tail("a日本z", c.n); head != c.head || tail != c.tail {
			t.Errorf("n=%d: got %q and %q, want %q and %q", c.n, head, tail, c.head, c.tail)
		}
	}
}

func checkClean(t *testing.T, raw string) {
	t.Helper()
	got := Clean(raw)
	hidden := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) }
	switch {
	case !utf8.ValidString(got), strings.ContainsFunc(got, hidden):
		t.Fatalf("Clean(%q) = %q, which is not plain text", raw, got)
	case Clean(got) != got:
		t.Fatalf("Clean(%q) = %q, which changes when cleaned again", raw, got)
	case len(got) > 3*len(raw):
		t.Fatalf("Clean(%q) grew to %d bytes", raw, len(got))
	}
}

func TestLastLineSurvivesAnyNoise(t *testing.T) {
	pieces := []string{"\x1b", "[", "]", "P", "\\", "\a", "\r", "\n", "\b", "2", ";", "A", "B", "D", "H", "J", "K", "m", "é", "\xc3", "\u009b", " "}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var noise strings.Builder
		for range random.IntN(40) {
			noise.WriteString(pieces[random.IntN(len(pieces))])
		}
		raw := noise.String() + "\nError: kept\n"
		checkClean(t, raw)
		if got := Clean(raw); !strings.Contains(got, "\nError: kept\n") {
			t.Fatalf("Clean(%q) = %q", raw, got)
		}
	}
}

func FuzzClean(f *testing.F) {
	for _, c := range cleanCases {
		f.Add(c.raw)
	}
	f.Fuzz(checkClean)
}

// The rate of each shape must hold at ten times the size.
func BenchmarkClean(b *testing.B) {
	for name, unit := range map[string]string{
		"plain":    "2025-03-14 INFO request served in 12 ms\n",
		"coloured": "\x1b[32mINFO\x1b[0m request served in 12 ms\r\n",
		"one line": "\x1b]unterminated \x1b[9999D\x1b[99A",
	} {
		for _, size := range []int{100_000, 1_000_000} {
			raw := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(raw)))
				for b.Loop() {
					Clean(raw)
				}
			})
		}
	}
}
