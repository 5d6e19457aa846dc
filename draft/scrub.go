package draft

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/draft/internal/origin"
	"github.com/fatal-guard/fatal-guard/draft/internal/strict"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/redact"
)

// Scrubber makes text fit to publish. Beyond secrets it takes out what says
// who ran a command and where: home folders, user and host names, e-mail
// addresses and private IP addresses. Paths in the project become relative.
// From a crash's text it also takes every value that it cannot account for.
type Scrubber struct {
	secrets *redact.Redactor
	project string
	home    string
	users   []string
	hosts   []string

	// The rest is for a crash's text only.
	values  *strict.Filter
	top     string // the top of the work tree, if project lies below it
	authors []string
	remotes []remote
}

// NewScrubber returns a scrubber that knows this machine's names and those in
// a tombstone. For text that belongs to no crash, t is nil.
//
// A crash's scrubber reads the crash's project, to learn which words are code.
func NewScrubber(t *tombstone.Tombstone) *Scrubber { return newScrubber(t, originsOf(t, "")) }

// originsOf returns the origins of a crash. The diff of its fix, if any, has the names that are no longer in the source.
func originsOf(t *tombstone.Tombstone, diff string) strict.Origins {
	if t == nil {
		return nil
	}
	return strict.WithDiff(origin.Of(t, shownOutput(t)), diff)
}

// NewPortableScrubber returns a scrubber that accounts for a word only by
// vocabulary and by the tombstone itself, and so reads no source code. Its text is
// the same with and without the project. Values from the project's data files
// may stay in it: [Scrubber.Accounted] of the crash's own scrubber takes those out.
func NewPortableScrubber(t *tombstone.Tombstone) *Scrubber {
	return newScrubber(t, origin.Within(t, shownOutput(t)))
}

// NewComparingScrubber returns a scrubber that keeps words whatever their origin,
// and so reads no source code. Its text is the same on every machine, and is fit
// to compare crashes by, but not to publish.
func NewComparingScrubber(t *tombstone.Tombstone) *Scrubber { return newScrubber(t, nil) }

func newScrubber(t *tombstone.Tombstone, origins strict.Origins) *Scrubber {
	isCrash := t != nil
	if !isCrash {
		t = new(tombstone.Tombstone)
	}
	local := checkoutOf(t.Cwd)
	s := &Scrubber{
		secrets: redact.New(redact.Options{Env: append(os.Environ(), local.env...), Argv: t.Argv}),
		project: projectRoot(t),
	}
	// Containers make do with homes such as / and /tmp, which are nobody's.
	if home, err := os.UserHomeDir(); err == nil && strings.ContainsAny(strings.Trim(home, `/\`), `/\`) {
		s.home = strings.TrimRight(home, `/\`)
	}
	for _, name := range []string{"USER", "LOGNAME", "USERNAME", "SUDO_USER"} {
		s.users = withName(s.users, os.Getenv(name))
	}
	texts := []string{s.home, t.Cwd, t.Command, t.Location, t.Message, t.Snippet, t.StackSnippet}
	for _, frame := range t.Frames {
		texts = append(texts, frame.File)
	}
	for _, text := range texts {
		_, s.users = replaceHomes(plaintext.Clean(text), s.users)
	}
	here, _ := os.Hostname() // without a name there is none to take out
	for _, host := range []string{plaintext.OneLine(t.Host), here} {
		short, _, _ := strings.Cut(host, ".")
		if short != "localhost" && strings.Trim(short, "0123456789") != "" {
			s.hosts = withName(withName(s.hosts, host), short)
		}
	}
	if isCrash {
		s.learnCrash(t, local, origins)
	}
	return s
}

func (s *Scrubber) learnCrash(t *tombstone.Tombstone, local *checkout, origins strict.Origins) {
	s.values = strict.New(origins, t.Snippet, shownOutput(t))
	if local.root != s.home && strings.HasPrefix(s.project, local.root+string(filepath.Separator)) {
		s.top = local.root
	}
	for _, name := range append([]string{os.Getenv("GIT_AUTHOR_NAME"), os.Getenv("GIT_COMMITTER_NAME")}, local.Names...) {
		s.authors = withName(s.authors, name)
	}
	addresses := slices.Clone(local.Remotes)
	if t.Context != nil && strs.ContainsAny(t.Context.CIJobURL, "/actions/runs/", "/-/") {
		addresses = append(addresses, t.Context.CIJobURL)
	}
	for _, address := range addresses {
		if r, ok := parseRemote(address); ok && len(s.remotes) < maxNames {
			s.remotes = append(s.remotes, r)
		}
	}
}

// shownOutput returns the end of a crash's output: at least as much as a draft shows.
func shownOutput(t *tombstone.Tombstone) string {
	if t.Output == nil {
		return t.StackSnippet
	}
	var shown strings.Builder
	for _, tail := range []*tombstone.Tail{t.Output.Combined, t.Output.Stderr, t.Output.Stdout} {
		if tail != nil {
			shown.WriteString(tail.Text[max(len(tail.Text)-2*maxBlock, 0):] + "\n")
		}
	}
	return shown.String()
}

// maxNames bounds the passes over a text that lists thousands of homes.
const maxNames = 32

func withName(names []string, name string) []string {
	name = lowerASCII(name)
	if name == "" || len(names) == maxNames || slices.Contains(names, name) {
		return names
	}
	return append(slices.Clip(names), name)
}

// Text returns text cleaned, redacted and scrubbed. If the scrubber is a crash's,
// text is taken to be from the crash, and keeps only what can be accounted for.
func (s *Scrubber) Text(text string) string {
	if s.values == nil || text == "" {
		return s.Prose(text)
	}
	return s.values.Text(s.withoutOwners(text))
}

// Accounted is the last step of [Scrubber.Text] alone, for text that a portable
// scrubber has been over. It takes out values, and leaves paths as they are.
func (s *Scrubber) Accounted(text string) string {
	if s.values == nil {
		return text
	}
	return s.values.Text(text)
}

// withoutOwners takes out secrets, and all that says whose a crash or its project is.
func (s *Scrubber) withoutOwners(text string) string {
	text = s.replacePaths(s.secrets.Text(plaintext.Clean(text)))
	for _, r := range s.remotes {
		text = replaceRemote(text, r)
		if !strs.InList(publicForges, r.host) && r.host != "localhost" && !isDigit(r.host[0]) {
			text = replaceName(text, r.host, hostMark, namesHost)
		}
	}
	text = s.replaceNames(replaceAddressHosts(replaceCloudNames(text)), s.authors)
	return replacePrivateFolders(text)
}

// diff is [Scrubber.Text] for a change to the project's source, which keeps its arguments and assignments.
func (s *Scrubber) diff(text string) string { return s.values.Diff(s.withoutOwners(text)) }

// Prose is [Scrubber.Text] for what a person wrote, or for a fact of our own,
// whose hashes, examples and folders are there on purpose.
func (s *Scrubber) Prose(text string) string {
	if text == "" {
		return ""
	}
	return s.replaceNames(s.replacePaths(s.secrets.Text(plaintext.Clean(text))), nil)
}

// replacePaths makes the paths in the project relative to the command's folder.
func (s *Scrubber) replacePaths(text string) string {
	text = replaceFolder(text, s.project, "", ".")
	if s.top != "" {
		up := strings.Repeat("../", strings.Count(s.project[len(s.top):], string(filepath.Separator)))
		text = replaceFolder(text, s.top, up, strings.TrimSuffix(up, "/"))
	}
	return text
}

// replaceNames takes out homes, addresses, hosts and users, and the further names given.
func (s *Scrubber) replaceNames(text string, people []string) string {
	text = replaceFolder(text, s.home, "~/", "~")
	text, users := replaceHomes(text, s.users)
	text = replaceEmails(text)
	text = replacePrivateAddresses(text)
	text = replacePrivateHosts(text)
	text = replaceFileServers(text)
	for _, host := range s.hosts {
		text = replaceName(text, host, hostMark, namesHost)
	}
	text = replaceLogins(text)
	for _, user := range slices.Concat(people, users) {
		text = replaceName(text, user, userMark, namesUser)
	}
	return text
}

// The marks have the form of the redactor's.
const (
	userMark    = "[REDACTED:user]"
	hostMark    = "[REDACTED:host]"
	emailMark   = "[REDACTED:email]"
	addressMark = "[REDACTED:ip]"
	accountMark = "[REDACTED:account]"
	remoteMark  = "[REDACTED:remote]"
	pathMark    = "[REDACTED:path]"
)

// edit builds a text with some of its spans, taken in order, replaced.
type edit struct {
	text string
	done int // the end of the last span
	out  strings.Builder
}

func (e *edit) replace(start, end int, with string) {
	e.out.WriteString(e.text[e.done:start])
	e.out.WriteString(with)
	e.done = end
}

func (e *edit) String() string {
	if e.done == 0 {
		return e.text
	}
	return e.out.String() + e.text[e.done:]
}

// occurrences calls found with the start of each part in text. It goes on
// from the offset that found returns, or at least one byte further.
func occurrences(text, part string, found func(at int) (next int)) {
	for from := 0; from < len(text); {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return
		}
		from = max(found(from+i), from+i+1)
	}
}

// lowerASCII keeps every byte's offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

// byteAt is 0 outside the text.
func byteAt(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// continuesWord reports whether a letter or a digit stands before i, other
// than the end of an escape such as \n or %2F.
func continuesWord(text string, i int) bool {
	escaped := byteAt(text, i-2) == '\\' && isOneOf(byteAt(text, i-1), "nrt") || isPercentEscape(text, i-3)
	return isAlnum(byteAt(text, i-1)) && !escaped
}

// isPercentEscape reports whether the escape of an ASCII character starts at i.
func isPercentEscape(text string, i int) bool {
	return byteAt(text, i) == '%' && isOneOf(byteAt(text, i+1), "0234567") && isOneOf(byteAt(text, i+2), "0123456789ABCDEFabcdef")
}

// skip returns the first offset from i on whose byte is no letter, digit or one of extra.
func skip(text string, i int, extra string) int {
	for i < len(text) && (isAlnum(text[i]) || isOneOf(text[i], extra)) {
		i++
	}
	return i
}

// skipBack is skip to the left of i, stopping at limit.
func skipBack(text string, i, limit int, extra string) int {
	for i > limit && (isAlnum(text[i-1]) || isOneOf(text[i-1], extra)) {
		i--
	}
	return i
}
