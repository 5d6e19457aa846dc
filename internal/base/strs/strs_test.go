package strs

import "testing"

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

func TestClipKeepsCharactersWhole(t *testing.T) {
	for n, want := range []string{"", "a", "a", "a", "a日", "a日"} {
		if got := Clip("a日", n); got != want {
			t.Errorf("%d bytes: got %q, want %q", n, got, want)
		}
	}
}
