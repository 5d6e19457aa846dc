package strs

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestInListMatchesWholeWords(t *testing.T) {
	for word, want := range map[string]bool{"get": true, "post": true, "os": false, "": false, "delete": false} {
		if got := InList(" get post ", word); got != want {
			t.Errorf("%q: got %v", word, got)
		}
	}
}

func TestInListLooksPastALongerWord(t *testing.T) {
	for word, want := range map[string]bool{"err": true, "error": true, "rr": false, "erro": false} {
		if got := InList(" terror errors error err ", word); got != want {
			t.Errorf("%q: got %v", word, got)
		}
	}
}

func TestFirstInAgreesWithASearchForEachPart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(most int) string {
		letters := make([]byte, random.IntN(most))
		for i := range letters {
			letters[i] = "aq! \xe1:0p"[random.IntN(8)] // several share a bit
		}
		return string(letters)
	}
	for range 5000 {
		s, parts := text(80), make([]string, random.IntN(12))
		for i := range parts {
			parts[i] = text(8)
		}
		if got, want := FirstIn(s, parts...), slices.IndexFunc(parts, func(part string) bool { return strings.Contains(s, part) }); got != want {
			t.Fatalf("%q in %q: got %d, want %d", parts, s, got, want)
		}
	}
}

func TestClipKeepsCharactersWhole(t *testing.T) {
	for n, want := range []string{"", "a", "a", "a", "a日", "a日"} {
		if got := Clip("a日", n); got != want {
			t.Errorf("%d bytes: got %q, want %q", n, got, want)
		}
	}
}
