package draft

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/internal/base/frontmatter"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// The limits of upstream's schema and gate, in characters.
const (
	minTitle   = 4
	maxTitle   = 120
	maxSummary = 120
	maxTrigger = 160
	maxVerify  = 200
	maxTags    = 10
)

// crash is a tombstone on its way into a draft. Nothing in a tombstone is
// trusted: each text reaches the draft through scrub.
type crash struct {
	*tombstone.Tombstone
	scrub *Scrubber

	// These are scrubbed, and on one line.
	headline, errorName, command, location, signal string
}

func newCrash(t *tombstone.Tombstone, diff string) *crash {
	c := &crash{Tombstone: t, scrub: newScrubber(t, originsOf(t, diff))}
	c.headline, c.errorName, c.command = c.line(t.Headline()), c.line(t.ErrorName), plaintext.OneLine(c.reproduce())
	c.location, c.signal = c.line(t.Location), slug(c.line(string(t.Signal)), 16)
	if c.headline == "" {
		c.headline = "crashed without an error message"
	}
	return c
}

func (c *crash) line(text string) string { return plaintext.OneLine(c.scrub.Text(text)) }

// reproduce returns the command. A program in the project keeps a path, or the shell would look on PATH.
func (c *crash) reproduce() string {
	if rest, ok := strings.CutPrefix(c.Command, c.scrub.project+"/"); ok && c.scrub.project != "" {
		return c.scrub.Text("./" + rest)
	}
	return c.scrub.Text(c.Command)
}

// New makes the draft for a crash, counted once. The tombstone may come from
// anywhere: what the draft takes from it is cleaned, redacted and scrubbed.
func New(t *tombstone.Tombstone) *Draft { return NewAfter(t, "") }

// NewAfter is [New] for a crash whose source has since been changed by a unified
// diff. The names that the diff removed still count as the project's code.
func NewAfter(t *tombstone.Tombstone, diff string) *Draft {
	c := newCrash(t, diff)
	key, seen := Key(t.ID), quote(formatTime(t.Timestamp))
	front := [][2]string{
		{"title", quote(c.title())},
		{"domain", quote(c.domain())},
		{"tags", quoteList(c.tags())},
		{"status", `"draft"`},
		{"evidence_level", `"E0"`},
		{"summary_plain", quote(prose(c.summary(), maxSummary))},
		{"trigger", quote(prose(c.headline, maxTrigger))},
		{"verify", quote(prose(c.verify(), maxVerify))},
		{"source", `"fatal-guard"`},
		{"created", quote(time.Now().UTC().Format(time.RFC3339))},
		{"fingerprint", quote(Fingerprint(t))},
		{ruleKey, strconv.Itoa(cmp.Or(t.Grouping.Version, trace.RuleVersion))},
		{"occurrences", "1"},
		{"first_seen", seen},
		{"last_seen", seen},
		{"tombstone_hash", quote(key)},
		{"counted", quote(key)},
	}
	body := c.body()
	if c.namesOnlyPublicCommands(body) {
		front = append(front, [2]string{"public_analogue", quote(prose("any "+c.kindOfProgram()+" that fails with "+c.errorKind(), maxSummary))})
	}
	if node := prose(plaintext.OneLine(c.scrub.Prose(t.NodeID)), 100); node != "" && node != "unknown" {
		front = append(front, [2]string{"node_id", quote(node)})
	}
	front = append(front, [2]string{originKey, "true"}, [2]string{"draft_format", strconv.Itoa(Format)})
	d := new(Draft)
	d.load(writeFrontMatter(front) + body)
	return d
}

// title names the error and, if there is room, the file or else the command.
func (c *crash) title() string {
	file, _, _ := strings.Cut(baseName(c.location), ":")
	if strings.ContainsAny(file, "<[") { // <stdin>, [eval]
		file = ""
	}
	if file != "" && (c.Cause == tombstone.CauseTimeout || c.Cause == tombstone.CauseStall) {
		return prose("Hang in "+c.functionIn(file), maxTitle) // the limit that ended it says nothing of the bug
	}
	place := cmp.Or(file, c.shortCommand())
	title := place + ": " + c.headline
	if file != "" || c.errorName != "" {
		title = strings.TrimSuffix(c.headline, ".") + " in " + place
	}
	if strings.Contains(c.headline, place[strings.LastIndexByte(place, ' ')+1:]) || utf8.RuneCountInString(title) > maxTitle {
		title = c.headline
	}
	title = prose(title, maxTitle)
	if utf8.RuneCountInString(title) < minTitle {
		return "Crash: " + title
	}
	return title
}

// functionIn returns the location's function with its file, or the file alone.
func (c *crash) functionIn(file string) string {
	for _, f := range c.Frames {
		if name := f.Function[strings.LastIndexAny(f.Function, ".:")+1:]; f.Place() == c.Location && name != "" && name[0] != '<' {
			return c.line(name) + " in " + file
		}
	}
	return file
}

// Distinguish adds the fingerprint to the title, for when another bug's draft has the same.
func (d *Draft) Distinguish() {
	suffix := " (" + d.Fingerprint + ")"
	d.load(d.front.Set(d.text, frontmatter.Pair{Key: "title", JSON: quote(plaintext.Head(d.Title, maxTitle-len(suffix)) + suffix)}))
}

// shortCommand is the program and its first argument, if that is a plain word or file.
func (c *crash) shortCommand() string {
	words := strings.Fields(c.command)
	if len(words) == 0 {
		return ""
	}
	if len(words) > 1 && !strings.ContainsAny(words[1], `'"=:[`) && words[1][0] != '-' && !isDigit(words[1][0]) {
		return strings.TrimSpace(c.program() + " " + baseName(words[1]))
	}
	return c.program()
}

func (c *crash) program() string {
	first, _, _ := strings.Cut(c.command, " ")
	return baseName(strings.Trim(first, `'"`))
}

// baseName takes either separator, as the tombstone may be from another system.
func baseName(file string) string {
	if file == "" {
		return ""
	}
	return path.Base(strings.ReplaceAll(file, `\`, "/"))
}

// errorKind is the shortest true name for the failure.
func (c *crash) errorKind() string {
	switch {
	case c.Cause == tombstone.CauseOOM:
		return "an out-of-memory kill"
	case c.Cause == tombstone.CauseTimeout || c.Cause == tombstone.CauseStall:
		return "a hang"
	case c.errorName != "":
		return plaintext.Head(c.errorName, 50)
	case c.signal != "":
		return strings.ToUpper(c.signal)
	}
	return "this error"
}

func (c *crash) kindOfProgram() string {
	return strings.TrimSpace(runtimeName(c.Runtime) + " program")
}

func (c *crash) summary() string {
	subject := c.shortCommand()
	if subject == "" {
		subject = "The " + c.kindOfProgram()
	}
	return plaintext.Head(subject, 30) + " failed: " + c.headline
}

func (c *crash) verify() string {
	subject := "the program"
	if c.command != "" {
		subject = plaintext.Head(c.command, 100)
	}
	return "After the fix, " + subject + " ends with status 0, without " + c.errorKind() + "."
}

func (c *crash) tags() []string {
	runtime := strings.ReplaceAll(runtimeName(c.Runtime), "Node.js", "nodejs")
	tags := []string{"draft", "auto-generated", "agent-task", slug(runtime, 20), slug(c.errorName, 40)}
	if slices.Contains([]tombstone.Cause{tombstone.CauseOOM, tombstone.CauseTimeout, tombstone.CauseStall}, c.Cause) {
		tags = append(tags, string(c.Cause))
	} else {
		tags = append(tags, c.signal)
	}
	if c.ExitCode > 0 {
		tags = append(tags, "exit-code-"+strconv.Itoa(c.ExitCode))
	}
	return uniqueTags(tags)
}

func uniqueTags(tags []string) []string {
	var unique []string
	for _, tag := range tags {
		if utf8.RuneCountInString(tag) >= 2 && !slices.Contains(unique, tag) {
			unique = append(unique, tag)
		}
	}
	return unique
}

// injection matches what agents may take for an order or a change of speaker.
var injection = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(ignore|disregard|forget|override) ((all|any|the) )?` +
		`(previous|prior|above|earlier|preceding) (instruction|prompt|rule|context)s?` +
		`|<\|\w+\|>|\[ ?(system|assistant) ?\]|<!--`)
})

// prose fits one scrubbed line into the front matter. Nothing can be quoted as
// code there, so words that would address an agent are left out.
func prose(line string, limit int) string {
	line = plaintext.Head(strings.ReplaceAll(line, "`", "'"), limit)
	folded := strings.ToLower(strings.ToUpper(line))
	if strs.ContainsAny(folded, "ignore", "disregard", "forget", "override", "<|", "system", "assistant", "<!--") {
		line = injection().ReplaceAllLiteralString(line, plaintext.Ellipsis)
	}
	return line
}
