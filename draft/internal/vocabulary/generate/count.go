package main

import (
	"errors"
	"strings"
	"sync"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
	"github.com/fatal-guard/fatal-guard/internal/base/parallel"
)

// gap is what lies between two words.
type gap uint8

const (
	alone  gap = iota // there is no second word
	space             // access denied
	colon             // connect: refused
	joiner            // access_denied, accessDenied
)

// usage is a word, or a pair of words, in lower case.
type usage struct {
	first, second string
	gap           gap
}

// usages is the set of those in one project. It holds numbers in the place of words, for speed.
type usages struct {
	ids   map[string]uint32
	words []string
	pairs map[pair]struct{}
}

type pair struct {
	first, second uint32
	gap           gap
}

func newUsages() *usages { return &usages{ids: map[string]uint32{}, pairs: map[pair]struct{}{}} }

// id adds a word.
func (u *usages) id(word string) uint32 {
	id, isKnown := u.ids[word]
	if isKnown {
		return id
	}
	word = strings.Clone(word) // it must not hold on to its file
	if lower := strings.ToLower(word); lower != word {
		id = u.id(lower)
	} else {
		id, u.words = uint32(len(u.words)), append(u.words, word)
	}
	u.ids[word] = id
	return id
}

// placeholders puts a digit for each number that a message is formatted with, and a gap for each string.
var placeholders = strings.NewReplacer(
	"%d", "0", "%i", "0", "%u", "0", "%ld", "0", "%lu", "0", "%lld", "0", "%llu", "0", "%zu", "0", "%zd", "0",
	"%s", "\n", "%r", "\n", "%q", "\n", `\n`, "\n", `\t`, "\t",
)

func (u *usages) add(source string) {
	const longestWord, longestRun = 48, 80 // longer ones are encoded data
	source = placeholders.Replace(source)
	var previous struct {
		id         uint32
		start, end int
		isWord     bool
	}
	previous.end = -longestRun
	runStart := 0
	for start, word := range vocabulary.Words(source) {
		end, isNumber := start+len(word), word[0]-'0' < 10
		if start != previous.end {
			runStart = start
		}
		if len(word) > longestWord || end-runStart > longestRun {
			continue
		}
		switch {
		case isNumber && previous.isWord && start == previous.end: // utf8 is a word too
			u.id(source[previous.start:end])
			previous.end, previous.isWord = end, false
			continue
		case !isNumber && !previous.isWord && start == previous.end && previous.start >= runStart: // and so is log4j
			u.id(source[previous.start:end])
		case isNumber && previous.isWord && len(word) > 2 && gapOf(source[previous.end:start]) == joiner: // iso-8859
		case isNumber:
			word = vocabulary.Number
		}
		id := u.id(word)
		if start-previous.end <= len("::") {
			if g := gapOf(source[previous.end:start]); g != alone {
				u.pairs[pair{previous.id, id, g}] = struct{}{}
			}
		}
		previous.id, previous.start, previous.end, previous.isWord = id, start, end, !isNumber
	}
}

func gapOf(between string) gap {
	switch between {
	case " ":
		return space
	case "", "_", "-", ".", "::", "/", "@":
		return joiner
	case ": ":
		return colon
	}
	return alone
}

// tally is the votes for each usage. It is safe for concurrent use.
type tally struct {
	mutex sync.Mutex
	words *usages
	votes map[pair]int
}

func newTally() *tally { return &tally{words: newUsages(), votes: map[pair]int{}} }

func (t *tally) add(u *usages, votes int) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	ids := make([]uint32, len(u.words))
	for i, word := range u.words {
		ids[i] = t.words.id(word)
		t.votes[pair{first: ids[i]}] += votes
	}
	for p := range u.pairs {
		t.votes[pair{ids[p.first], ids[p.second], p.gap}] += votes
	}
}

// result returns the usages that have at least so many votes.
func (t *tally) result(least int) map[usage]int {
	result := map[usage]int{}
	for p, votes := range t.votes {
		if votes < least {
			continue
		}
		u := usage{first: t.words.words[p.first], gap: p.gap}
		if p.gap != alone {
			u.second = t.words.words[p.second]
		}
		result[u] = votes
	}
	return result
}

// countUsages reads the projects' packages, of which archives has the files.
func countUsages(projects []project, archives map[string]string) (map[usage]int, error) {
	const packageBytes = 24 << 20 // beyond this, a package's text is mostly generated
	t := newTally()
	failures := make([]error, len(projects))
	parallel.Compute(len(projects), func(i int) {
		u := newUsages()
		for _, name := range projects[i].packages {
			room := packageBytes
			isWanted := func(file string) bool { return room > 0 && isProgramText(file) }
			failures[i] = errors.Join(failures[i], eachFile(archives[name], isWanted, func(file string, content []byte) {
				source := textOf(file, content)
				room -= len(source)
				u.add(source)
			}))
		}
		t.add(u, projects[i].votes())
	})
	return t.result(leastVotes), errors.Join(failures...)
}

// addPackageNames gives the votes that a name needs to those of all packages, since few projects mention another.
func addPackageNames(votes map[usage]int, packages []entry) {
	names, t := newUsages(), newTally()
	for _, fields := range packages {
		names.add(fields["Package"] + "\n" + fields["Source"])
	}
	t.add(names, leastForName)
	for u, n := range t.result(0) {
		votes[u] += n
	}
}
