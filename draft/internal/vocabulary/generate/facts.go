package main

import (
	"cmp"
	"maps"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
)

// The votes that a usage needs. Lower ones keep more of a message, and make the table larger.
const (
	leastVotes       = 3 // for any
	leastForSentence = 6
	leastForName     = 10
	leastForWord     = 8
	leastForShort    = 30 // most strings of four letters are found somewhere, and so are pieces of encoded data
	leastForCommon   = 300
	widespread       = 900  // for a word to be common, whoever has it as a password
	frequent         = 2500 // for it to be public, unless it is a favourite password
	everywhere       = 9000 // for it to be public even so
)

const longWord = 14

// A password's share of all passwords falls with its rank. So a word's votes times
// its rank say how much more likely it is to be meant, and must reach leastOdds.
const (
	leastOdds = 20_000_000

	// These stand in for the rank of what no list has.
	rankOfEnglish  = 40_000  // a word of a passphrase
	rankOfOther    = 400_000 // one of another language, or with an ending such as -ing
	rankOfMadeUp   = 100_000 // devpassword
	rankOfUnlisted = leastOdds

	rankOfFavourite = 1000   // the last of the passwords that are tried first
	rankOfPlain     = 10_000 // the best that a rare word may have and still stand in running text
)

var (
	inflected = regexp.MustCompile(`...(ed|ing|ly|[st]ions?|ments?|[ai]ble|ity|ities|ive|ous|[ae]nces?|[ae]ncy|ful|less|ize)$`)
	outcome   = regexp.MustCompile(`(ed|ble)$`)
)

// evidence is all that the facts are drawn from.
type evidence struct {
	votes            map[usage]int
	ranks            map[string]int // of passwords
	english, foreign dictionary
}

func (e *evidence) rankOf(word string) int {
	rank := rankOfUnlisted
	switch {
	case vocabulary.IsCredential(word):
		return 1
	case e.english.has(word) && !inflected.MatchString(word):
		rank = rankOfEnglish
	case e.english.has(word), e.foreign.has(word), utf8.RuneCountInString(word) < len(word):
		rank = rankOfOther
	case hasCredential(word):
		rank = rankOfMadeUp
	}
	return min(rank, cmp.Or(e.ranks[word], rank))
}

// hasCredential recognises devpassword and secretkey.
func hasCredential(word string) bool {
	word = strings.TrimRight(word, "0123456789")
	for at := range len(word) - len("pw") {
		if vocabulary.IsCredential(word[at:]) || at > len("pass") && vocabulary.IsCredential(word[:at]) {
			return true
		}
	}
	return false
}

func (e *evidence) isPublic(word string) bool {
	votes, least := e.votes[usage{first: word}], leastForWord
	if len(word) <= 4 || strings.ContainsAny(strings.TrimRight(word, "0123456789"), "0123456789") {
		least = leastForShort
	}
	if len(word) >= longWord && e.foreign.has(word) { // few projects are translated, and few passwords are such a word
		return votes > 0
	}
	rank := e.rankOf(word)
	return votes >= least && votes*rank >= leastOdds || votes >= frequent && rank > rankOfFavourite || votes >= everywhere
}

// isWord is false for a number, a mark, and what may be any abbreviation.
func isWord(word string) bool { return len(word) >= 3 && !isNumber(word) }

func isNumber(word string) bool { return word[0]-'0' < 10 || word == vocabulary.Number }

func (e *evidence) isCommon(word string) bool {
	votes := e.votes[usage{first: word}]
	isFrequent := votes >= widespread || votes >= leastForCommon && (votes*e.rankOf(word) >= leastOdds/20 || len(word) <= 5)
	return isFrequent && !e.isPublic(word)
}

// isPlain recognises an English word that is in no frequent use, whether in software or as a password.
// One that ends like failed or unreachable says how something went, and is seldom a value.
func (e *evidence) isPlain(word string) bool {
	if e.isPublic(word) {
		return e.english[word] && e.votes[usage{first: word}] < widespread && !outcome.MatchString(word)
	}
	return e.english[word] && !e.isCommon(word) && cmp.Or(e.ranks[word], rankOfUnlisted) >= rankOfPlain
}

func (e *evidence) isSentence(u usage) bool {
	supports := func(neighbour, word string) bool { // a short neighbour may be beside any word
		return len(neighbour) > 3 && !isNumber(neighbour) && isWord(word) && !e.isPublic(word)
	}
	return u.gap == space && e.votes[u] >= leastForSentence && (supports(u.first, u.second) || supports(u.second, u.first))
}

func (e *evidence) isName(u usage) bool {
	votes := e.votes[u]
	areWords := len(u.first) > 1 && !isNumber(u.first) && (len(u.second) > 1 || isNumber(u.second))
	if u.gap != joiner || !areWords || votes < leastToJoin(u.first) {
		return false
	}
	return votes*cmp.Or(e.ranks[u.first+u.second], rankOfUnlisted) >= leastOdds/20 // not star_wars
}

func (e *evidence) facts() (facts []vocabulary.Entry) {
	words := maps.Clone(e.english)
	for u := range e.votes {
		switch {
		case u.gap == alone:
			words[u.first] = true
		case e.isSentence(u):
			facts = append(facts, vocabulary.Entry{Fact: vocabulary.Sentence, Words: []string{u.first, u.second}})
		case u.gap == colon && e.votes[u] >= leastForSentence && e.isCommon(u.first):
			facts = append(facts, vocabulary.Entry{Fact: vocabulary.Sentence, Words: []string{u.first + ":", u.second}})
		case e.isName(u):
			facts = append(facts, vocabulary.Entry{Fact: vocabulary.Name, Words: []string{u.first, u.second}})
		}
	}
	for word := range words {
		holds := [...]bool{vocabulary.Public: e.isPublic(word), vocabulary.Common: e.isCommon(word), vocabulary.Plain: e.isPlain(word)}
		for fact := range holds {
			if holds[fact] && isWord(word) {
				facts = append(facts, vocabulary.Entry{Fact: vocabulary.Fact(fact), Words: []string{word}})
			}
		}
	}
	return facts
}

// leastToJoin is lower for characters that are joined for want of spaces, since few projects are translated.
func leastToJoin(word string) int {
	if first, _ := utf8.DecodeRuneInString(word); vocabulary.IsUnspaced(first) {
		return leastVotes
	}
	return leastForName
}
