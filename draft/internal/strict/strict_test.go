package strict

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

var (
	marked    = regexp.MustCompile(`(?s)⟦.*?⟧`)
	anyMarker = regexp.MustCompile(`\[REDACTED:[a-z]+\]`)
	unmark    = strings.NewReplacer("⟦", "", "⟧", "")
)

func readCases(t testing.TB) (cases []string) {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "## ") {
			cases = append(cases, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "⏎", "\n"))
		}
	}
	return cases
}

// project is the origins of a crash, without a disk.
type project struct {
	code Code
	data Data
}

func (p *project) InCode(term string) bool { return p.code.Has(term) }
func (p *project) InData(term string) bool { return p.data.Has(term) }

// filterFor returns the filter for a crash of which only the output is known.
func filterFor(output string) *Filter {
	p := new(project)
	p.code.AddOutput(output)
	return New(p, output)
}

func TestCases(t *testing.T) {
	for _, c := range readCases(t) {
		text := unmark.Replace(c)
		filter := filterFor(text)
		got := filter.Text(text)
		if anyMarker.ReplaceAllString(got, "█") != anyMarker.ReplaceAllString(marked.ReplaceAllString(c, "█"), "█") {
			t.Errorf("\ncase %q\n got %q", c, got)
		}
		if again := filter.Text(got); again != got {
			t.Errorf("\n once %q\ntwice %q", got, again)
		}
	}
}

// A value counts as missed if any eight of its characters are left in a row.
func TestGeneratedValuesGo(t *testing.T) {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	const alnum, tries, piece = lower + upper + digits, 1000, 8
	for _, alphabet := range []string{digits + "abcdef", lower, upper + digits, lower + upper, alnum, alnum + "+/", alnum + "-_", alnum + "!@#$%^&*"} {
		for length, allowed := range map[int]int{12: 40, 16: 10, 24: 3} {
			missed := 0
			values := rand.New(rand.NewPCG(uint64(length), 2))
			for range tries {
				value := make([]byte, length)
				for i := range value {
					value[i] = alphabet[values.IntN(len(alphabet))]
				}
				got := New(new(project)).Text("refused " + string(value) + " twice")
				for i := range length - piece + 1 {
					if strings.Contains(got, string(value[i:i+piece])) {
						missed++
						break
					}
				}
			}
			if missed > allowed {
				t.Errorf("%d of %q: missed %d in %d", length, alphabet, missed, tries)
			}
		}
	}
}

func checkWhole(t *testing.T, text string) {
	text = strings.ToValidUTF8(text, "?")
	if got := filterFor(text).Text(text) + filterFor(text).Diff(text); !utf8.ValidString(got) {
		t.Errorf("%q became %q", text, got)
	}
}

func TestSplicedCasesStayText(t *testing.T) {
	cases, random := readCases(t), rand.New(rand.NewPCG(3, 4))
	piece := func() string {
		text := cases[random.IntN(len(cases))] // its brackets serve as characters of several bytes
		text = text[:1+random.IntN(len(text))]
		return text[random.IntN(len(text)):]
	}
	for range 20_000 {
		checkWhole(t, piece()+piece()+piece())
	}
}

func TestAnyPunctuationStaysText(t *testing.T) {
	parts := strings.Split(`'|"|\|(|)|[|]|{|}|,|:|=| |+ |&|%|...|…|é|a|B|7|0x|0000: |\x41|)=|[parameters: |string(|[REDACTED:a]|[REDACTED:|Zq83LmVx0Tb7`+"|\n", "|")
	random := rand.New(rand.NewPCG(5, 6))
	for range 50_000 {
		var text strings.Builder
		for range 1 + random.IntN(12) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkWhole(t, text.String())
	}
}

func FuzzText(f *testing.F) {
	for _, c := range readCases(f) {
		f.Add(c)
	}
	f.Fuzz(checkWhole)
}
