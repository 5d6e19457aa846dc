// Command generate writes the vocabulary's table from Debian's packages. It
// downloads 3 GB of them with apt, into the user's cache unless a folder is given.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/fatal-guard/fatal-guard/draft/internal/vocabulary"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
)

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	dir, err := archiveFolder()
	if err != nil {
		return err
	}
	index, err := readIndex()
	if err != nil {
		return err
	}
	projects := chooseProjects(index)
	names := slices.Concat(englishPackages, foreignPackages, passwordPackages)
	for _, p := range projects {
		names = append(names, p.packages...)
	}
	archives, err := download(dir, names)
	if err != nil {
		return err
	}
	var e evidence
	var failures [4]error
	e.votes, failures[0] = countUsages(projects, archives)
	e.ranks, failures[1] = readRanks(archives)
	e.english, failures[2] = readDictionaries(archives, englishPackages)
	e.foreign, failures[3] = readDictionaries(archives, foreignPackages)
	if err := errors.Join(failures[:]...); err != nil {
		return err
	}
	addPackageNames(e.votes, index)
	facts := e.facts()
	fmt.Printf("%d facts from %d projects\n", len(facts), len(projects))
	return userfs.WriteFile("table.bin", vocabulary.Encode(facts), 0o644)
}

func archiveFolder() (string, error) {
	if len(os.Args) > 1 {
		return os.Args[1], nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "fatal-guard-vocabulary")
	return dir, userfs.MkdirAll(dir, 0o755)
}
