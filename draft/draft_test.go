package draft

import (
	"slices"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/tombstone"
)

func TestParseYAML(t *testing.T) {
	d, err := Parse([]byte("---\r\ntitle: 'It''s a\r\n  long: title' # mine\r\ndomain: go\r\ntags:\r\n  - aa # first\r\n  - \"bb\"\r\n" +
		"verify: >-\r\n  one\r\n  two\r\ntrigger: \"a \\\" # b\"\r\nfingerprint: 0000000000000012\r\noccurrences:\r\n---\r\n## Fix\r\nDo it.\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	got := []string{d.Title, d.Domain, strings.Join(d.Tags, "+"), d.Verify, d.Trigger, d.Fingerprint, d.Solution.Text}
	if want := []string{"It's a long: title", "go", "aa+bb", "one two", `a " # b`, "0000000000000012", "Do it."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	d.SetTally(Tally{Occurrences: 3, Keys: []string{"k"}})
	if !strings.Contains(string(d.Bytes()), "counted: \"k\"\r\noccurrences: 3\r\n---\r\n") {
		t.Errorf("got %q", d.Bytes())
	}
}

func TestWhatCountsAsASolution(t *testing.T) {
	for section, want := range map[string]string{
		todoSolution:                        "",
		"*" + todoSolution[1:]:              "",
		"TODO":                              "",
		"<!-- TODO: upstream's\nown -->":    "",
		todoSolution + " Pin it.":           "Pin it.",
		todoSolution + "\n\nPin it.":        "Pin it.",
		"Todos need an id.":                 "Todos need an id.",
		"Close the `<!--`.\nThen build.":    "Close the `<!--`.\nThen build.",
		"### Step\n```\n## TODO\nTODO\n```": "### Step\n```\n## TODO\nTODO\n```",
	} {
		d, err := Parse([]byte("---\ntitle: x\n---\n## Solution\n\n" + section + "\n\n## Verification\nyes\n"))
		if err != nil || d.Solution.Text != want || d.Solution.Placeholder != (want == "") || d.Verification.Text != "yes" {
			t.Errorf("%q: got %+v, %v", section, d.Solution, err)
		}
	}
}

func TestTitleAndDomain(t *testing.T) {
	for _, c := range []struct {
		crash         tombstone.Tombstone
		title, domain string
	}{
		{tombstone.Tombstone{ErrorName: "KeyError", Message: "'EUR'", Location: "shop/app.py:3", Runtime: "python"}, "KeyError: 'EUR' in app.py", "python"},
		{tombstone.Tombstone{ErrorName: "Error", Message: "connect ECONNREFUSED 10.0.0.5:80", Runtime: "node"}, "Error: connect ECONNREFUSED [REDACTED:ip]:80", "network"},
		{tombstone.Tombstone{
			Cause: tombstone.CauseTimeout, Message: "command timed out after 9000ms", Location: "cart.go:9", Runtime: "go",
			Frames: []tombstone.Frame{{Function: "shop.(*Cart).Sum", File: "cart.go", Line: 9, Own: true}},
		}, "Hang in Sum in cart.go", "go"},
		{tombstone.Tombstone{Message: "not a git repository", Command: "/usr/bin/git status -s"}, "git status: not a git repository", "git"},
		{tombstone.Tombstone{Message: "killed by SIGSEGV", Command: "./render -v"}, "render: killed by SIGSEGV", "devops"},
	} {
		if d := New(&c.crash); d.Title != c.title || d.Domain != c.domain {
			t.Errorf("got %q in %s, want %q in %s", d.Title, d.Domain, c.title, c.domain)
		}
	}
}

func TestReproduceStillRunsAProgramInTheProject(t *testing.T) {
	d := New(&tombstone.Tombstone{Cwd: "/srv/shop", Command: "/srv/shop/render /srv/shop/a.svg"})
	if !strings.Contains(d.Problem.Text, "```sh\n./render a.svg\n```") {
		t.Errorf("got:\n%s", d.Problem.Text)
	}
}

func TestLongOutputIsCutToItsEnd(t *testing.T) {
	d := New(&tombstone.Tombstone{Message: "boom", StackSnippet: "first\n" + strings.Repeat(strings.Repeat("x", 300)+"\n", 100) + "last"})
	if text := d.Problem.Text; len(text) > maxBlock+200 || strings.Contains(text, "first") || !strings.HasSuffix(text, "last\n```") {
		t.Errorf("got:\n%s", text)
	}
}

func TestHints(t *testing.T) {
	for want, crash := range map[string]tombstone.Tombstone{
		"holds the port": {Message: "listen EADDRINUSE"},
		"more memory":    {Cause: tombstone.CauseOOM, Signal: "SIGKILL"},
		"No rule":        {Message: "odd"},
	} {
		if got := Hints(&crash); !strings.Contains(got, want) || !strings.Contains(got, "not verified") {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}
