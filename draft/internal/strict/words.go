package strict

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
)

//go:generate go run generate.go

// commonWords are the everyday words of programs, one a line.
//
//go:embed common.txt
var commonWords string

// toolWords are the names of tools, systems and formats, and their own terms. They are public, though some are passwords too.
const toolWords = `alpine amazon android angular ansible apache apk apt artifact async aws azure babel bash bazel boto brew browser
bucket bundle bundler cargo centos chrome chromium clang cli cloud cluster cmake compose composer conda container cpython css csv cuda curl cypress
debian deno deploy deployment dev django docker dom dotnet electron elixir erlang errno eslint express fedora firefox flake flask gcc gcloud gem
gems git github gitlab gnu gradle graphql grpc headless helm homebrew http https ios java javac javascript jdbc jdk jenkins jest job jre json jsx junit jvm
kafka kotlin kube kubectl kubernetes lambda laravel lint linux llvm localhost lua macos make manylinux mariadb master maven mingw mocha mongo mongodb msvc musl mvn
mypy mysql nginx ninja node nodejs npm npx numpy nvm oauth openjdk openssl oracle pandas perl php phpunit pip pipeline playwright plugin pnpm pod
postgres postgresql prettier prod production psql psycopg pyenv pylint pypy pytest python qemu rails rake react redis registry repo rspec rsync rubocop ruby
runner rust rustc rustup rvm sass sbt scala scss sdk server shell spec spring sql sqlite ssh ssl staging sudo swift systemd tcp terraform tls toml torch tox
travis tsc tsx typescript ubuntu urllib utf venv vite vitest vue web webpack wget wheel windows worker workflow xcode xml yaml yarn yml`

// passwordWords are common in programs, but more so in passwords.
const passwordWords = "secret password pass admin hello super magic welcome star"

// familiarWords says of each whether it is a tool's name. It is built on first use, and costs nothing at start-up.
var familiarWords struct {
	sync.Once
	isTool map[string]bool
}

func buildFamiliarWords() {
	familiarWords.isTool = make(map[string]bool, 4096)
	for word := range strings.FieldsSeq(commonWords) {
		familiarWords.isTool[word] = false
	}
	for word := range strings.FieldsSeq(toolWords) {
		familiarWords.isTool[word] = true
	}
	for word := range strings.FieldsSeq(passwordWords) {
		delete(familiarWords.isTool, word)
	}
}

// isFamiliar reports whether a word is one that programs commonly print.
func isFamiliar(word string) bool {
	familiarWords.Do(buildFamiliarWords)
	_, found := familiarWords.isTool[strings.ToLower(word)]
	return found
}

func isToolWord(word string) bool {
	familiarWords.Do(buildFamiliarWords)
	return familiarWords.isTool[strings.ToLower(word)]
}

// makeup counts what a value is made of.
type makeup struct {
	words, familiar int // of three letters or more
	numbers         int
	oddNumbers      int // of two digits or more, and not a size such as 64
	upper, lower    bool
}

func makeupOf(s string) (m makeup) {
	for _, word := range vocabulary.Words(s) {
		if !isAlnum(word[0]) {
			continue
		}
		if isDigit(word[0]) {
			m.numbers++
			if len(word) > 1 && !isCommonNumber(word) {
				m.oddNumbers++
			}
			continue
		}
		m.upper, m.lower = m.upper || isUpper(word[0]), m.lower || isLower(word[len(word)-1])
		if len(word) >= 3 {
			m.words++
			if isFamiliar(word) {
				m.familiar++
			}
		}
	}
	return m
}

func isCommonNumber(digits string) bool {
	switch digits {
	case "16", "32", "64", "86", "128", "256", "384", "386", "509", "512", "686", "1024", "2048", "4096", "8601", "25519":
		return true
	}
	return false
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }
func isHex(c byte) bool    { return isDigit(c) || (c|0x20)-'a' < 6 }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isName(c byte) bool   { return isAlnum(c) || c == '_' }

func oneOf(set string, c byte) bool { return strings.IndexByte(set, c) >= 0 }

// byteAt returns s[i], or a newline beyond either end.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return '\n'
	}
	return s[i]
}

// skip returns the first position from at on whose byte is not in the class.
func skip(s string, at int, in func(byte) bool) int {
	for at < len(s) && in(s[at]) {
		at++
	}
	return at
}

// skipBack returns the start of the run of the class that ends at position at.
func skipBack(s string, at int, in func(byte) bool) int {
	for at > 0 && in(s[at-1]) {
		at--
	}
	return at
}

func all(s string, in func(byte) bool) bool { return skip(s, 0, in) == len(s) }

// lineEnd returns the end of the line that holds position at.
func lineEnd(s string, at int) int {
	if n := strings.IndexByte(s[at:], '\n'); n >= 0 {
		return at + n
	}
	return len(s)
}
