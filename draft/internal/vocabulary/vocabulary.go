// Package vocabulary knows the words of public software, and which of them stand
// next to each other there.
//
// It weighs how many projects use a word against how many people choose it as a
// password. A word that could be either is known by its places and its neighbours.
package vocabulary

import (
	_ "embed"
	"iter"
	"math/rand/v2"
	"strings"
	"unicode"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

//go:generate go run ./generate

// Fact is something that holds for a word or a pair of words in public software.
type Fact byte

// The facts. In a name, [Number] stands for any small number.
const (
	Public   Fact = iota // the word is far more likely to be meant than to be a password
	Common               // the word is frequent, though it may be a password where it stands as a value
	Plain                // the word is everyday English: no secret in running text, but perhaps one as a value
	Sentence             // the pair has a space between, and one of its words is not public; the first may end in a colon
	Name                 // the pair is joined in a name
)

// IsCredential reports whether a word is one that people end a made-up secret with, as in dev-secret.
func IsCredential(word string) bool { return strs.InList(credentials, strings.ToLower(word)) }

const credentials = " pw pwd pass passwd password passphrase secret passwort geheim contraseña senha пароль секрет "

// Number is the second word of a pair such as worker-1.
const Number = "#"

// table is a Bloom filter of the facts. It is read where it lies, so that a draft
// touches only the pages that it needs. It errs for one question in 16,000.
//
//go:embed table.bin
var table string

const (
	probes      = 14
	bitsPerFact = 20
)

// Has reports whether a fact holds for a word, or for a pair. Case does not count.
func Has(fact Fact, words ...string) bool {
	for bit := range bitsOf(Entry{fact, words}, len(table)) {
		if table[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

// Entry is a fact and its words.
type Entry struct {
	Fact  Fact
	Words []string
}

// Encode returns a table that has these entries.
func Encode(entries []Entry) []byte {
	encoded := make([]byte, len(entries)*bitsPerFact/8+1)
	for _, e := range entries {
		for bit := range bitsOf(e, len(encoded)) {
			encoded[bit/8] |= 1 << (bit % 8)
		}
	}
	return encoded
}

// bitsOf yields the bits that an entry sets in a table of size bytes.
func bitsOf(e Entry, size int) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		const offset, prime = 14695981039346656037, 1099511628211 // of FNV-1a, which hash/fnv cannot take of a string without a copy
		hash := uint64(offset)
		for _, word := range e.Words {
			for _, r := range word {
				hash = (hash ^ uint64(unicode.ToLower(r))) * prime
			}
			hash *= prime
		}
		bits := rand.NewPCG(uint64(e.Fact), hash)
		for range probes {
			if !yield(bits.Uint64() % (8 * uint64(size))) {
				return
			}
		}
	}
}
