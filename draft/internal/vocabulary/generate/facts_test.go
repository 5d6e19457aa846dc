package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
)

func TestAWordsUseIsWeighedAgainstItsRank(t *testing.T) {
	votes := newTally()
	for text, n := range map[string]int{
		"errno: master process failed in row_count on log4j for worker-%d": 1000,
		"a dragon and its star_wars voucher":                               20,
		"plumify":                                                          2,
	} {
		project := newUsages()
		project.add(text)
		votes.add(project, n)
	}
	e := evidence{
		votes:   votes.result(leastVotes),
		ranks:   map[string]int{"dragon": 5, "master": 18, "starwars": 40},
		english: dictionary{"dragon": true, "master": true, "voucher": true, "beverley": false},
	}
	facts := e.facts()
	for _, c := range []struct {
		fact  vocabulary.Fact
		words string
		holds bool
	}{
		{vocabulary.Public, "errno", true}, {vocabulary.Public, "log4j", true},
		{vocabulary.Public, "master", false}, {vocabulary.Public, "voucher", false}, {vocabulary.Public, "plumify", false},
		{vocabulary.Common, "master", true}, {vocabulary.Common, "dragon", false},
		{vocabulary.Plain, "voucher", true}, {vocabulary.Plain, "dragon", false}, {vocabulary.Plain, "beverley", false},
		{vocabulary.Sentence, "master process", true}, {vocabulary.Sentence, "errno master", false},
		{vocabulary.Name, "row count", true}, {vocabulary.Name, "worker #", true}, {vocabulary.Name, "star wars", false},
	} {
		isIt := func(e vocabulary.Entry) bool { return e.Fact == c.fact && strings.Join(e.Words, " ") == c.words }
		if slices.ContainsFunc(facts, isIt) != c.holds {
			t.Errorf("fact %d of %q is not %v", c.fact, c.words, c.holds)
		}
	}
}
