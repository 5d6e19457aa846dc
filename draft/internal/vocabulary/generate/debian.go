package main

import (
	"cmp"
	"fmt"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/parallel"
)

// leastUsers gives the sections of Debian that hold developers' tools and
// libraries, and how many other projects must use a package there. It is higher
// where packages are many and their messages seldom end a command.
var leastUsers = map[string]int{
	"database": 1, "golang": 1, "httpd": 1, "interpreters": 1, "javascript": 1, "php": 1, "ruby": 1, "rust": 1, "shells": 1, "vcs": 1, "web": 1,
	"admin": 2, "python": 2, "devel": 3, "java": 3, "net": 3, "utils": 3, "perl": 5, "libs": 8,
}

const maxArchiveBytes = 45 << 20

// project is a source package.
type project struct {
	name     string
	packages []string
	users    int
}

// votes is what a project's use of a word counts for. The messages of git matter more than those of a rare library.
func (p project) votes() int { return 1 + bits.Len(uint(p.users))/2 }

// entry is the fields of a package in apt's index.
type entry map[string]string

func readIndex() (packages []entry, err error) {
	index, err := exec.Command("apt-cache", "dumpavail").Output()
	if err != nil {
		return nil, fmt.Errorf("apt-cache: %w", err)
	}
	for paragraph := range strings.SplitSeq(string(index), "\n\n") {
		fields := entry{}
		for line := range strings.SplitSeq(paragraph, "\n") {
			name, value, _ := strings.Cut(line, ": ")
			fields[name] = value
		}
		fields["Source"], _, _ = strings.Cut(cmp.Or(fields["Source"], fields["Package"]), " ")
		packages = append(packages, fields)
	}
	return packages, nil
}

// chooseProjects returns those whose text is to be read.
func chooseProjects(packages []entry) []project {
	users := map[string]map[string]bool{}
	for _, fields := range packages {
		needs := strings.Join([]string{fields["Pre-Depends"], fields["Depends"], fields["Recommends"], fields["Suggests"]}, " ")
		for name := range strings.FieldsFuncSeq(needs, func(r rune) bool { return strings.ContainsRune(" ,|:", r) }) {
			if users[name] == nil {
				users[name] = map[string]bool{}
			}
			users[name][fields["Source"]] = true
		}
	}
	var projects []project
	slices.SortStableFunc(packages, func(a, b entry) int { return strings.Compare(a["Source"], b["Source"]) })
	for _, fields := range packages {
		name, source := fields["Package"], fields["Source"]
		delete(users[name], source)
		least, isWanted := leastUsers[fields["Section"]]
		size, _ := strconv.Atoi(fields["Size"]) // an entry without one cannot be downloaded
		if !isWanted || len(users[name]) < least || size == 0 || size > maxArchiveBytes || strings.Contains(name, "-cross") {
			continue
		}
		if len(projects) == 0 || projects[len(projects)-1].name != source {
			projects = append(projects, project{name: source})
		}
		p := &projects[len(projects)-1]
		p.packages, p.users = append(p.packages, name), max(p.users, len(users[name]))
	}
	return projects
}

// download fetches the packages that dir lacks, and returns the file of each
// package there. Apt reports those that it cannot get, and the rest is of use without them.
func download(dir string, names []string) (map[string]string, error) {
	const batch = 50
	have, err := archivesIn(dir)
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return have[name] != "" })
	batches := slices.Collect(slices.Chunk(missing, batch))
	parallel.Write(len(batches), func(i int) {
		get := exec.Command("apt-get", append([]string{"download", "-qq"}, batches[i]...)...)
		get.Dir, get.Stderr = dir, os.Stderr
		_ = get.Run()
	})
	return archivesIn(dir)
}

func archivesIn(dir string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	archives := map[string]string{}
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry.Name(), "_")
		archives[name] = filepath.Join(dir, entry.Name())
	}
	return archives, err
}
