//go:build ignore

// This program counts the words in the programs, libraries and manuals that are
// installed on a Debian system, and writes the three lists of words that need no
// other origin. It needs the package wamerican, and many languages and tools.
package main

import (
	"compress/gzip"
	"debug/elf"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A word counts once for each source package that has it. People choose English
// words as passwords, so those must be in more.
const (
	leastForName     = 4
	leastForPlain    = 8
	leastForEveryday = 60
	packageBytes     = 12 << 20
)

var (
	wanted = regexp.MustCompile(`/man/man\d/|/s?bin/|/libexec/|\.so(\.\d+)*$|\.(py|rb|pm|js|ts|h|php|lua|tcl|erl|cmake|go|rs|R|sh)$|` +
		`/locale/(de|es|fr|it|pt_BR)/`)
	unwanted = regexp.MustCompile(`(?i)/tests?/|/examples?/|/doc/|unicode|emoji|unicore|/iso_|/AUTHORS|/keymaps?/`)
	// These endings make the words of sentences, which few people choose as a password.
	inflected = regexp.MustCompile(`...(ed|ing|ly|[st]ions?|ments?|[ai]ble|ity|ities|ive|ous|[ae]nces?|[ae]ncy|ful|less|ize)$`)
	library   = regexp.MustCompile(`^(?:python3|node|ruby|php|librust|lua|r-cran)-(.*)|^lib(.*)-(?:perl|java|dev)$`)
)

func main() {
	dictionary, err := os.ReadFile("/usr/share/dict/american-english")
	if err != nil {
		log.Fatal(err)
	}
	english := map[string]bool{}
	for word := range strings.FieldsSeq(strings.ToLower(string(dictionary))) {
		english[word] = true
	}
	counts := countWords()
	for name := range strings.FieldsSeq(output("apt-cache", "pkgnames")) {
		if parts := library.FindStringSubmatch(name); parts != nil {
			eachWord(parts[1]+parts[2], func(word string) {
				if !english[word] {
					counts[word] += leastForName
				}
			})
		}
	}
	var public, everyday, plain []string
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		switch n := counts[word]; {
		case n >= leastForName && !english[word], english[word] && inflected.MatchString(word):
			public = append(public, word)
		case n >= leastForEveryday:
			everyday = append(everyday, word)
		case n >= leastForPlain:
			plain = append(plain, word)
		}
	}
	for name, words := range map[string][]string{"public.txt": public, "everyday.txt": everyday, "plain.txt": plain} {
		if err := os.WriteFile(name, []byte(strings.Join(words, "\n")+"\n"), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func output(program string, args ...string) string {
	out, err := exec.Command(program, args...).Output()
	if err != nil {
		log.Fatal(program, ": ", err)
	}
	return string(out)
}

func countWords() map[string]int {
	packages := map[string][]string{}
	for line := range strings.Lines(output("dpkg-query", "-W", "-f", "${source:Package} ${binary:Package}\n")) {
		source, binary, _ := strings.Cut(strings.TrimSpace(line), " ")
		packages[source] = append(packages[source], binary)
	}
	counts := map[string]int{}
	for _, binaries := range packages {
		seen := map[string]bool{}
		for _, binary := range binaries {
			list, _ := os.ReadFile(filepath.Join("/var/lib/dpkg/info", binary+".list")) // a removed package has none
			room := packageBytes
			for path := range strings.SplitSeq(string(list), "\n") {
				if room > 0 && wanted.MatchString(path) && !unwanted.MatchString(path) {
					text := textOf(path)
					room -= len(text)
					eachWord(text, func(word string) {
						if !seen[word] {
							seen[strings.Clone(word)] = true
						}
					})
				}
			}
		}
		for word := range seen {
			counts[word]++
		}
	}
	return counts
}

// textOf returns a file's text, which for a program is its constants, or "" if it cannot be read.
func textOf(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	var content io.Reader = file
	if program, err := elf.NewFile(file); err == nil {
		if program.Section(".rodata") == nil {
			return ""
		}
		content = program.Section(".rodata").Open()
	} else if strings.HasSuffix(path, ".gz") {
		content, err = gzip.NewReader(file)
		if err != nil {
			return ""
		}
	}
	data, _ := io.ReadAll(io.LimitReader(content, packageBytes))
	return strings.NewReplacer(`\fB`, " ", `\fI`, " ", `\fR`, " ", `\fP`, " ", `\n`, " ", `\t`, " ").Replace(string(data))
}

var (
	hump      = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+$`)
	versioned = regexp.MustCompile(`^[a-z]+\d{1,2}[a-z]{2,}\d{0,2}$`) // utf8mb4, but no password's ending
)

// eachWord calls found with each word of text, in lower case.
func eachWord(text string, found func(word string)) {
	const shortest, longest = 4, 24
	seen := map[string]bool{}
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsDigit(r) && (r > 0x17f || !unicode.IsLetter(r)) }) {
		if len(run) < shortest || len(run) > 2*longest || seen[run] {
			continue
		}
		seen[run] = true
		words := []string{run}
		if !versioned.MatchString(run) {
			words = hump.FindAllString(run, -1)
		}
		for _, word := range words {
			// Short pieces of a mixed run, and words without a vowel, are mostly noise from tables.
			word = strings.ToLower(word)
			isNoise := len(word) < 6 && len(words) > 1 && strings.ContainsAny(run, "0123456789") || !strings.ContainsAny(word, "aeiouy")
			if n := utf8.RuneCountInString(word); n >= shortest && n <= longest && !isNoise {
				found(word)
			}
		}
	}
}
