//go:build unix

package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// pages returns the text of each page by its path.
func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob(filepath.Join(root, "docs/*.md"))
	must(t, err)
	all := map[string]string{}
	for _, path := range append(paths, filepath.Join(root, "README.md"), filepath.Join(root, "CHANGELOG.md")) {
		all[path] = read(t, path)
	}
	return all
}

var (
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`) // a colon would make it an address
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, found := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for path, page := range all {
		for _, found := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			target, anchor := path, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchors(all[target]), anchor) {
				t.Errorf("%s: %s has no heading for #%s", path, target, anchor)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := read(t, root, "README.md")
	for path := range pages(t) {
		if name, _ := filepath.Rel(root, path); name != "README.md" && !strings.Contains(readme, "]("+name+")") {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}

func TestThePagesNameEverySubcommand(t *testing.T) {
	var manual strings.Builder
	for _, page := range pages(t) {
		manual.WriteString(page)
	}
	for _, program := range programs {
		for command := range options(t, program) {
			if !regexp.MustCompile("(`|" + program + " )" + command + `\b`).MatchString(manual.String()) {
				t.Errorf("no page names %s %s", program, command)
			}
		}
	}
}
