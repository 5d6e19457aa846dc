package tombstone

import (
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/cilog"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/internal/base/secretfile"
	"github.com/fatal-guard/fatal-guard/tombstone/redact"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// The limits on the full tombstone's own fields.
const (
	maxArgs      = 256
	maxArg       = 4096 // characters, also of the working directory
	maxArgvBytes = 32 << 10
)

// scrubber is the one way for text into a tombstone: cleaned, then redacted,
// then cut. In any other order a colour code or a cut could hide a secret.
type scrubber struct{ *redact.Redactor }

// newScrubber gathers all that is known of a run's secrets.
func newScrubber(run *Run) scrubber {
	options := redact.Options{Env: run.Env, Argv: run.Argv, Patterns: run.Redact, EnvNames: run.RedactEnv, Values: slices.Clone(run.RedactValues)}
	if run.project != "" {
		options.Env = slices.Concat(run.Env, secretfile.ProjectEnv(run.Cwd))
	}
	for _, capture := range run.captures() {
		if capture != nil {
			options.Values = slices.Concat(options.Values, capture.Masked, cilog.MaskedValues(capture.Tail))
		}
	}
	return scrubber{redact.New(options)}
}

func (s scrubber) text(raw string) string {
	if raw == "" {
		return ""
	}
	return s.Text(plaintext.Clean(raw))
}

// line is text on one line of at most limit characters.
func (s scrubber) line(raw string, limit int) string {
	return plaintext.Head(s.unbroken(raw), limit)
}

func (s scrubber) unbroken(raw string) string {
	text := s.text(raw)
	if strings.Contains(text, "\n") || strings.Contains(text, "\t") {
		text = plaintext.OneLine(text)
	}
	return strings.TrimSpace(text)
}

// diagnosis scrubs what came from scrubbed output once more: reading a JSON log
// line undoes its escapes, which can bring back control characters. The snippet is
// left for everyField, since nothing reads or cuts it before then.
func (s scrubber) diagnosis(d trace.Diagnosis) trace.Diagnosis {
	top := s.cause(ChainedError{ErrorName: d.ErrorName, Message: d.Message, Location: d.Location, Frames: d.Frames})
	d.ErrorName, d.Message, d.Location, d.Frames = top.ErrorName, top.Message, top.Location, top.Frames
	d.StdoutReport = s.text(d.StdoutReport)
	d.Causes = mapped(d.Causes, s.cause)
	return d
}

func (s scrubber) cause(c ChainedError) ChainedError {
	c.ErrorName = plaintext.Tail(s.unbroken(c.ErrorName), maxName)
	c.Message = s.line(c.Message, maxMessage)
	c.Location = plaintext.Tail(s.unbroken(c.Location), maxLocation)
	c.Frames = mapped(c.Frames, s.frame)
	return c
}

func (s scrubber) resources(raw *Resources) *Resources {
	if raw == nil {
		return nil
	}
	r := *raw
	r.Samples = append([]Sample{}, r.Samples...)
	r.Processes = mapped(r.Processes, func(p Process) Process {
		if p.Argv != nil {
			p.Command, p.Argv = strings.Join(s.Argv(p.Argv), " "), nil
		}
		p.Command = s.line(p.Command, maxMessage)
		p.State, p.WaitsIn = s.line(p.State, maxName), s.line(p.WaitsIn, maxName)
		return p
	})
	if r.OOM != nil {
		r.OOM = &OOM{Conclusive: r.OOM.Conclusive, Evidence: s.line(r.OOM.Evidence, maxMessage)}
	}
	if r.Exhausted != nil {
		r.Exhausted = mapped(r.Exhausted, func(e Exhaustion) Exhaustion {
			e.Detail = s.line(e.Detail, maxMessage)
			return e
		})
	}
	return &r
}

// cutArgv bounds a redacted command line; an ellipsis stands for dropped arguments.
func cutArgv(argv []string) []string {
	size := 0
	for i := range argv {
		argv[i] = plaintext.Head(argv[i], maxArg)
		size += len(argv[i])
		if i == maxArgs || size > maxArgvBytes {
			return append(argv[:i:i], plaintext.Ellipsis)
		}
	}
	return argv
}

// JoinCommand quotes argv for a POSIX shell. It uses no backslashes but for a
// quote, so a redaction marker stays as it is.
func JoinCommand(argv []string) string {
	special := func(r rune) bool { return r < 0x80 && !isAlphanumeric(r) && !strings.ContainsRune("@%+=:,./-_", r) }
	words := make([]string, len(argv))
	for i, arg := range argv {
		if arg == "" || strings.ContainsFunc(arg, special) || i == 0 && strings.Contains(arg, "=") {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words[i] = arg
	}
	return strings.Join(words, " ")
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// mapped returns a new slice, never nil, of f applied to each value.
func mapped[T any](values []T, f func(T) T) []T {
	results := make([]T, len(values))
	for i, value := range values {
		results[i] = f(value)
	}
	return results
}
