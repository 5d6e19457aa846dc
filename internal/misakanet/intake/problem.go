package intake

import (
	"cmp"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fatal-guard/fatal-guard/draft"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/misakanet/mcp"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// problem is the error, the program and the fingerprint:
//
//	KeyError: 'EUR' (python, fp_3bc0ac6f6950670e)
//
// The server takes its start for the title, compares its words with
// lessons, and hashes it to know a repeat. So it has no prose of ours, and any
// change makes machines that run two releases report a bug twice. The letters
// before the fingerprint keep sixteen digits from being taken for a card number.
func problem(t *tombstone.Tombstone, scrub *draft.Scrubber, fingerprint string) string {
	const titleLength = 80
	// This second scrubbing knows the names that only a full tombstone has.
	prepare := func(text string, limit int) string {
		return plaintext.Head(plaintext.OneLine(mcp.Preredact(acceptable(scrub.Text(text)))), limit)
	}
	failure, program := strings.TrimSuffix(prepare(commonError(t, scrub), 300), "."), prepare(programOf(t), 30)
	label := "fp_" + fingerprint
	switch {
	case program == "" || strings.HasPrefix(failure, program+":"):
	case utf8.RuneCountInString(failure+" ("+program) > titleLength:
		failure = program + ": " + failure
	default:
		label = program + ", " + label
	}
	return mcp.Preredact(asText(failure + " (" + label + ")"))
}

// programOf prefers the runtime, which is the same however a program was started.
func programOf(t *tombstone.Tombstone) string {
	return cmp.Or(t.Runtime, strings.TrimRight(strings.TrimSuffix(commandName(t.Command), ".exe"), "0123456789."))
}

// asText quotes as code each word that Markdown could take for markup, a link or
// a mention. The self-hosted server leaves code out of a title, so the other
// words stay bare.
func asText(line string) string {
	words := strings.Fields(line)
	for i, word := range words {
		first, _ := utf8.DecodeRuneInString(word)
		opensBlock := i == 0 && !unicode.IsLetter(first)
		if opensBlock || reportShapes().markup.MatchString(word) {
			words[i] = code(word, len(word))
		}
	}
	return strings.ReplaceAll(strings.Join(words, " "), "` `", " ")
}

// commonError returns what all repeats of a bug say. It works from the fields
// that a tombstone line has, so that both sizes give the same, and leaves out the
// names that only the project accounts for, which another machine may not have.
func commonError(t *tombstone.Tombstone, scrub *draft.Scrubber) string {
	switch t.Cause {
	case tombstone.CauseTimeout:
		return "timed out"
	case tombstone.CauseStall:
		return "stalled without output"
	case tombstone.CauseOOM:
		return "killed for lack of memory"
	case tombstone.CauseStart:
		return "could not start"
	}
	// Scrubbing comes before the masking, which would leave half a host's name unrecognised.
	byLine := draft.NewPortableScrubber(&tombstone.Tombstone{
		Host: t.Host, Command: t.Command, ErrorName: t.ErrorName, Message: t.Message,
		Location: t.Location, Snippet: t.Snippet, StackSnippet: t.StackSnippet,
	})
	// Whatever may depend on the machine becomes 0, which is masked below like any number.
	portable := func(text string) string {
		// Only its quotes, or a full tombstone, tell where a path with spaces ends.
		text = reportShapes().oddFolders.ReplaceAllString(text, "$1$2/0/")
		if strings.ContainsAny(t.Cwd, " ()[]',;=") {
			text = strings.NewReplacer(t.Cwd, "/0", strings.ReplaceAll(t.Cwd, " ", "%20"), "/0").Replace(text)
		}
		text = reportShapes().path.ReplaceAllStringFunc(text, func(match string) string {
			parts := reportShapes().path.FindStringSubmatch(match)
			if path.Ext(strings.ReplaceAll(parts[2], `\`, "/")) != "" {
				return match // a file, of which the masking keeps the name
			}
			return parts[1] + "0" // perhaps the checkout itself
		})
		return redactionMark().ReplaceAllLiteralString(scrub.Accounted(byLine.Text(text)), "0")
	}
	// For some tools, the diagnosis knows which part of the message varies.
	message := portable(t.Message)
	diagnosis := trace.Diagnose(trace.Failure{Stderr: portable(t.Snippet), Cause: tombstone.CauseExit, ExitCode: 1})
	if !diagnosis.Found || diagnosis.Message != message {
		diagnosis = trace.Diagnosis{Found: true, Message: message}
	}
	// Masking once more makes both ways agree for all other errors.
	common := tombstone.Tombstone{ErrorName: t.ErrorName, Message: trace.Mask(cmp.Or(masked(diagnosis), message))}
	return cmp.Or(common.Headline(), "no message")
}

// masked returns a message as it goes into a fingerprint, or "" if it does not.
func masked(d trace.Diagnosis) string {
	_, grouping := trace.Fingerprint(trace.Failure{}, d)
	for _, part := range grouping.Parts {
		if message, ok := strings.CutPrefix(part, "message: "); ok {
			return message
		}
	}
	return ""
}
