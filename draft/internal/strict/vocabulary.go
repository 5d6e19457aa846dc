package strict

import (
	_ "embed"
	"strings"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

//go:generate go run generate_vocabulary.go

// The lists are counted from the programs of a Debian system, and docs/credits.md
// has the notice of the dictionary that divides them. They are sorted, with one
// word of four letters or more a line.
var (
	// publicWords are the names of well-known software, and words whose endings
	// only sentences have. Any of them may be a part of a name.
	//
	//go:embed public.txt
	publicWords string
	// everydayWords are the other English words that many programs use. One is
	// no secret, but joined to others it may be a password.
	//
	//go:embed everyday.txt
	everydayWords string
	// plainWords are those that some programs use. They are vocabulary only in a sentence.
	//
	//go:embed plain.txt
	plainWords string
)

// passwordWords are familiar to programs, but people also make passwords of them.
const passwordWords = " secret password pass admin hello master super magic welcome star "

// listed searches a sorted list where it lies, so that no table has to be built.
func listed(list, word string) bool {
	for list != "" {
		start := strings.LastIndexByte(list[:len(list)/2], '\n') + 1
		end := lineEnd(list, start)
		switch entry := list[start:end]; {
		case entry == word:
			return true
		case entry > word:
			list = list[:start]
		default:
			list = list[min(end+1, len(list)):]
		}
	}
	return false
}

// standing is how well a word is known.
type standing int

const (
	unknown standing = iota
	plain
	everyday
	public
)

func standingOf(word string) standing {
	word = strings.ToLower(word)
	switch {
	case isFamiliar(word):
		return public
	case strs.InList(passwordWords, word), listed(everydayWords, word):
		return everyday
	case listed(plainWords, word):
		return plain
	case listed(publicWords, word), listed(publicWords, strings.TrimPrefix(word, "lib")), len(word) <= longestWord && splitsIntoFamiliar(word, 3), isMisspelt(word):
		return public
	}
	return unknown
}

const longestWord = 24

// splitsIntoFamiliar reports whether a word is at most that many familiar ones run
// together, as setuptools is. A familiar part is not enough: many words start or
// end with one by chance, as forest and rabbit do.
func splitsIntoFamiliar(word string, most int) bool {
	const shortest = 3
	if isFamiliar(word) {
		return true
	}
	for n := shortest; most > 1 && n <= len(word)-shortest; n++ {
		if isFamiliar(word[:n]) && splitsIntoFamiliar(word[n:], most-1) {
			return true
		}
	}
	return false
}

// isMisspelt recognises a familiar word with two letters swapped or one doubled.
func isMisspelt(word string) bool {
	for i := 1; i < len(word) && len(word) <= longestWord; i++ {
		if isFamiliar(word[:i-1]+word[i:i+1]+word[i-1:i]+word[i+1:]) || word[i] == word[i-1] && isFamiliar(word[:i]+word[i+1:]) {
			return true
		}
	}
	return false
}

// wording counts the words of a term by their standing. Those of under four
// letters may be any abbreviation, and count only if they are familiar.
type wording struct {
	public, everyday, plain, unknown, short int
	hasNumber                               bool
	// isDecorated is set for digits or symbols where a password has them: castle1970, Tr4ct0r, Plum!Tractor.
	isDecorated bool
}

// others counts the words that are not public.
func (w *wording) others() int { return w.everyday + w.plain + w.unknown }

func wordingOf(term string) (w wording) {
	groups := 0 // of a licence key, each of which could be an error's code
	for run := range strings.FieldsFuncSeq(term, func(r rune) bool { return r < utf8.RuneSelf && !isAlnum(byte(r)) }) {
		if len(run) > 3 && strings.ToUpper(run) == run && !all(run, isDigit) && !all(run, isLetter) {
			groups++
		}
		switch {
		case !all(run, isAlnum): // it has accents
			w.count(run)
		case isCode(run):
			w.hasNumber = true
		case strings.ContainsAny(run, "0123456789") && listed(publicWords, strings.ToLower(run)):
			w.public++
		default:
			w.countRun(run)
		}
	}
	w.isDecorated = w.isDecorated || groups > 1 || isChosenPassword(term) || strings.ContainsAny(term, "!^") && w.public+w.others() > 0
	return w
}

func (w *wording) countRun(run string) {
	odd, numbers, previous := 0, 0, ""
	for _, word := range wordsOf(run) {
		if !isDigit(word[0]) {
			w.count(word)
			previous = word
			continue
		}
		w.hasNumber = true
		isVersion := isToolWord(previous) && (len(word) <= 3 || len(previous) > len("windows")) // node18 and manylinux2014, but not spring2024
		if isVersion || isCommonNumber(word) && (len(previous) <= 3 || standingOf(previous) == public) {
			continue
		}
		numbers++
		if len(word) > 1 && len(previous) > 3 {
			odd++
		}
	}
	w.isDecorated = w.isDecorated || odd > 0 || numbers > 1 && len(run) >= shortestTerm
}

func (w *wording) count(word string) {
	length := utf8.RuneCountInString(word)
	if length < 3 {
		return
	}
	if length == 3 && !isFamiliar(word) {
		w.short++
		return
	}
	switch standingOf(word) {
	case unknown:
		w.unknown++
	case plain:
		w.plain++
	case everyday:
		w.everyday++
	case public:
		w.public++
	}
}

// isVocabulary reports whether a term needs no origin: it is one known word, or
// is put together from public ones in the way of a name.
func isVocabulary(term string) bool {
	if isFileName(term) {
		stem := term[:strings.LastIndexByte(term, '.')]
		return len(stem) < shortestTerm || isVocabulary(stem)
	}
	w := wordingOf(term)
	switch {
	case w.isDecorated:
		return false
	case w.unknown > 0:
		return isErrorCode(term)
	case w.public == 0 && w.others()+w.short <= 1:
		return w.others() == 0 || !w.hasNumber
	case strings.ToUpper(term) == term: // a constant, or a variable of the environment
		return w.plain == 0 && w.public > 0 || w.others() < w.public
	}
	return w.public > 0 && w.everyday+3*w.plain <= w.public
}

// isErrorCode recognises a known word in capitals after a letter or a familiar word: ELIFECYCLE, WRONGPASS.
func isErrorCode(term string) bool {
	if len(term) > longestWord || !all(term, isUpper) {
		return false
	}
	for n := 1; n < len(term)-2; n++ {
		if (n <= len("NO") || isFamiliar(term[:n])) && standingOf(term[n:]) >= everyday {
			return true
		}
	}
	return false
}

// isHalfPublic is the test for a term that the source has in a place where a password could be too.
func isHalfPublic(term string) bool {
	w := wordingOf(term)
	return !w.isDecorated && w.public+w.short >= max(w.others(), 1)
}
