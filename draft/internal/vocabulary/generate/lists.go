package main

import (
	"regexp"
	"strings"
)

// The packages that have lists of words, and of passwords in the order of their popularity.
var (
	englishPackages  = []string{"wamerican"}
	foreignPackages  = []string{"wfrench", "witalian", "wngerman", "wportuguese", "wspanish"}
	passwordPackages = []string{"john-data", "ncrack", "python3-zxcvbn"}
)

var (
	passwordFiles = regexp.MustCompile(`/(password\.lst|top50000\.pwd|phpbb\.pwd|frequency_lists\.py)$`)
	zxcvbnList    = regexp.MustCompile(`"passwords": "([^"]*)"`)
)

// dictionary says of each word, in lower case, whether it is more than a proper noun.
type dictionary map[string]bool

func (d dictionary) has(word string) bool {
	_, found := d[word]
	return found
}

func readDictionaries(archives map[string]string, packages []string) (dictionary, error) {
	words := dictionary{}
	isDictionary := func(file string) bool { return strings.Contains(file, "/share/dict/") }
	for _, name := range packages {
		err := eachFile(archives[name], isDictionary, func(_ string, content []byte) {
			for word := range strings.FieldsSeq(string(content)) {
				if lower := strings.ToLower(word); !strings.Contains(word, "'") {
					words[lower] = words[lower] || lower == word
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return words, nil
}

// readRanks returns the best rank that each password has in any list, whatever its case.
func readRanks(archives map[string]string) (map[string]int, error) {
	ranks := map[string]int{}
	for _, name := range passwordPackages {
		err := eachFile(archives[name], passwordFiles.MatchString, func(_ string, content []byte) {
			list := strings.ToLower(string(content))
			if found := zxcvbnList.FindStringSubmatch(list); found != nil {
				list = strings.ReplaceAll(found[1], ",", "\n")
			}
			rank := 0
			for password := range strings.SplitSeq(list, "\n") {
				if strings.HasPrefix(password, "#!") {
					continue
				}
				rank++
				if ranks[password] == 0 || rank < ranks[password] {
					ranks[password] = rank
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return ranks, nil
}
