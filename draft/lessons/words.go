package lessons

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words yields the words of text, as searches compare them: runs of letters,
// digits and underscores in lower case and without a plural s, and each
// character of the scripts that are written without spaces. A word's bytes are
// valid until the next.
func Words(text string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		word := make([]byte, 0, 64)
		flush := func() bool {
			n := len(word)
			if n > 3 && word[n-1] == 's' && word[n-2] != 's' {
				n--
			}
			word = word[:0]
			return n == 0 || yield(word[:n])
		}
		for _, r := range text {
			switch {
			case 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_':
				word = append(word, byte(r))
			case 'A' <= r && r <= 'Z':
				word = append(word, byte(r)+'a'-'A')
			case r < utf8.RuneSelf || !unicode.IsLetter(r):
				if len(word) > 0 && !flush() {
					return
				}
			case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
				if !flush() || !yield(utf8.AppendRune(word, r)) {
					return
				}
			default:
				word = utf8.AppendRune(word, unicode.ToLower(r))
			}
		}
		flush()
	}
}

// IsFiller reports whether a word from [Words] says nothing on its own.
func IsFiller(word string) bool {
	const fillers = " a an and are as at be by do doe for from has how i in is it my of on or that the thi to was what when why with 的 了 是 在 和 吗 "
	return strings.Contains(fillers, " "+word+" ")
}

// terms numbers what a query looks for: each of its words, and each pair of
// neighbours. Pairs are what tell a quoted error line from its scattered words,
// and a Chinese word from its characters.
type terms struct {
	words   map[string]int
	pairs   map[[2]int]int
	weights []float64 // by number
}

const pairWeight = 0.6

func newTerms(query string) *terms {
	t := &terms{words: map[string]int{}, pairs: map[[2]int]int{}}
	previous := -1
	for word := range Words(query) {
		current, known := t.words[string(word)]
		if !known {
			current = t.add(1)
			if t.words[string(word)] = current; IsFiller(string(word)) {
				t.weights[current] = 0
			}
		}
		pair := [2]int{previous, current}
		if _, known := t.pairs[pair]; !known && previous >= 0 {
			t.pairs[pair] = t.add(pairWeight * (t.weights[previous] + t.weights[current]) / 2)
		}
		previous = current
	}
	return t
}

func (t *terms) add(weight float64) int {
	t.weights = append(t.weights, weight)
	return len(t.weights) - 1
}

// count adds each occurrence of a term in text to counts. It returns the
// number of words in text, and a factor from 1 to 4 for how much of the query
// it quotes in one unbroken run.
func (t *terms) count(text string, counts []int32) (length int, quoted float64) {
	previous, run, longest := -1, 0, 0
	for word := range Words(text) {
		length++
		current, wanted := t.words[string(word)]
		if !wanted {
			previous = -1
			continue
		}
		counts[current]++
		if pair, wanted := t.pairs[[2]int{previous, current}]; wanted {
			counts[pair]++
			run++
			longest = max(longest, run)
		} else {
			run = 0
		}
		previous = current
	}
	share := min(1, float64(longest)/float64(max(len(t.pairs), 1)))
	return length, 1 + float64(min(longest, 3))*share*share
}
