package vocabulary

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"getHTTPResponse2xx":  "get HTTP Response 2 xx",
		"row_count-7.APIKey":  "row count 7 API Key",
		"ÜberGröße не найден": "Über Größe не найден",
		"无法open":              "无 法 open",
		"a\xffb ✔️":           "a b",
	} {
		var got []string
		for at, word := range Words(text) {
			if !strings.HasPrefix(text[at:], word) {
				t.Errorf("%q is not at %d of %q", word, at, text)
			}
			got = append(got, word)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q has the words %q", text, got)
		}
	}
}

// This also fails if the hash changes and the table is not made again.
func TestTheTableKnowsSoftwareFromPasswords(t *testing.T) {
	for _, c := range []struct {
		fact  Fact
		words string
		holds bool
	}{
		{Public, "Errno", true}, {Public, "setuptools", true}, {Public, "log4j", true}, {Public, "ошибка", true},
		{Public, "dragon", false}, {Public, "changeme", false}, {Public, "master", false}, {Public, "passw0rd", false},
		{Common, "master", true}, {Common, "dragon", false},
		{Plain, "voucher", true}, {Plain, "dragon", false}, {Plain, "beverley", false},
		{Sentence, "access denied", true}, {Sentence, "denied dragon", false},
		{Name, "max connections", true}, {Name, "worker #", true}, {Name, "star wars", false},
	} {
		if Has(c.fact, strings.Fields(c.words)...) != c.holds {
			t.Errorf("fact %d of %q is not %v", c.fact, c.words, c.holds)
		}
	}
}

func TestTheTableSeldomErrs(t *testing.T) {
	const questions, allowed = 200_000, 30
	wrong := 0
	for n := range questions {
		if Has(Public, "no word "+strconv.Itoa(n)) {
			wrong++
		}
	}
	if wrong > allowed {
		t.Errorf("%d wrong answers to %d questions", wrong, questions)
	}
}
