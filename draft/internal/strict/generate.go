//go:build ignore

// This program counts the words of the Go distribution's source, which has both
// English and names from code, and writes the two tables that model them.
package main

import (
	"go/build"
	"io/fs"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	symbols = 27 // the edge of a word, then a to z
	// A word counts once for each package that has it, so that no subject dominates.
	leastPackages  = 2
	commonPackages = 30
)

func main() {
	packages, err := countWords(filepath.Join(build.Default.GOROOT, "src"))
	if err != nil {
		log.Fatal(err)
	}
	var common []string
	for _, word := range slices.Sorted(maps.Keys(packages)) {
		if packages[word] >= commonPackages && len(word) >= 3 {
			common = append(common, word)
		}
	}
	if err := os.WriteFile("common.txt", []byte(strings.Join(common, "\n")+"\n"), 0o644); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile("trigrams.bin", trigramCosts(packages), 0o644); err != nil {
		log.Fatal(err)
	}
}

// countWords returns how many packages have each word.
func countWords(root string) (map[string]int, error) {
	literal := regexp.MustCompile("\"[^\"\n]*\"|`[^`]*`|0x[0-9a-fA-F]+") // many hold random data
	word := regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]{2,}\b`)
	packages, seen := map[string]int{}, map[[2]string]bool{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.Contains(path, "testdata") || strings.HasPrefix(filepath.Base(path), "z") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, found := range word.FindAll(literal.ReplaceAll(source, nil), -1) {
			if key := [2]string{filepath.Dir(path), strings.ToLower(string(found))}; !seen[key] {
				seen[key] = true
				packages[key[1]]++
			}
		}
		return err
	})
	return packages, err
}

// trigramCosts returns, for each three symbols, how unlikely the third is after
// the other two, in eighths of a bit. Rare contexts fall back on shorter ones.
func trigramCosts(packages map[string]int) []byte {
	var three [symbols][symbols][symbols]float64
	var two [symbols][symbols]float64
	for _, word := range slices.Sorted(maps.Keys(packages)) {
		if packages[word] < leastPackages {
			continue
		}
		weight, a, b := math.Log2(float64(packages[word])), 0, 0
		for _, letter := range word + "`" {
			c := int(letter - '`')
			three[a][b][c] += weight
			two[b][c] += weight
			a, b = b, c
		}
	}
	smoothed := func(counts [symbols]float64, c int, fallback float64) float64 {
		const prior = 20
		total := 0.0
		for _, count := range counts {
			total += count
		}
		return (counts[c] + prior*fallback) / (total + prior)
	}
	var costs []byte
	for a := range symbols {
		for b := range symbols {
			for c := range symbols {
				const dearest = 12 // bits, so that one odd letter does not condemn a name
				chance := smoothed(three[a][b], c, smoothed(two[b], c, 1.0/symbols))
				costs = append(costs, byte(math.Round(8*min(-math.Log2(chance), dearest))))
			}
		}
	}
	return costs
}
