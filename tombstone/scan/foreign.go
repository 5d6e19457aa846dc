package scan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fatal-guard/fatal-guard/internal/base/digest"
	"github.com/fatal-guard/fatal-guard/internal/base/plaintext"
	"github.com/fatal-guard/fatal-guard/tombstone"
	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// crashFields are the raw values that another producer's tombstone is diagnosed from.
type crashFields struct {
	reason, exitCode, signal, errorName, message, snippet, stackSnippet string
}

// diagnoses remembers the diagnoses of recent records, since a crash loop
// repeats its text. It is safe for concurrent use.
type diagnoses struct {
	mu     sync.RWMutex
	recent map[crashFields]*diagnosis
}

// diagnosis is what records with the same crash fields share.
type diagnosis struct {
	fingerprint string
	digest      string // of its text
	// tombstone diagnoses anew, and in full: as a rule only one record of a bug needs
	// that. It is nil for a run that succeeded.
	tombstone func() *tombstone.Tombstone
}

// get diagnoses the crash fields of a record of the given size.
func (d *diagnoses) get(key crashFields, size int) *diagnosis {
	const maxRemembered, maxRememberedSize = 512, 8 << 10
	d.mu.RLock()
	t := d.recent[key]
	d.mu.RUnlock()
	if t != nil {
		return t
	}
	t = key.diagnose()
	if size <= maxRememberedSize {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.recent == nil {
			d.recent = make(map[crashFields]*diagnosis)
		} else if len(d.recent) == maxRemembered {
			clear(d.recent)
		}
		d.recent[key] = t
	}
	return t
}

// describe gives another producer's record its id and its diagnosis.
func (r *Record) describe(f *fields, known *diagnoses) error {
	d := known.get(crashFields{f.reason, f.exitCode, f.signal, f.errorName, f.message, f.snippet, f.stackSnippet}, r.Size)
	if d.tombstone == nil {
		return ErrNoCrash
	}
	r.described, r.Fingerprint = d.tombstone, d.fingerprint
	// Values go in, not their spelling, so a copy that was indented or re-encoded has the same id.
	r.ID = strconv.FormatInt(r.Time.UnixMilli(), 10) + "-" + digest.Hex(d.digest+strconv.Itoa(int(number(f.pid)))+" "+text(f.host), 16)
	return nil
}

func (f crashFields) diagnose() *diagnosis {
	reason := readReason(f.reason)
	run, codeKnown := f.status(reason)
	inProcess := reason == "uncaught_exception" || reason == "unhandled_rejection"
	if reason == "normal exit" || codeKnown && run.ExitCode == 0 && run.Cause == tombstone.CauseExit && !inProcess {
		return &diagnosis{}
	}
	codeKnown = run.ExitCode != 0
	run.ExitCode = cmp.Or(run.ExitCode, 1)

	name, message := plaintext.OneLine(text(f.errorName)), strings.TrimSpace(plaintext.Clean(text(f.message)))
	if strings.HasPrefix(plaintext.OneLine(message), "exit code: ") || message == reason { // upstream's placeholders
		name, message = "", ""
	}
	output := f.output()
	if run.Cause == tombstone.CauseTimeout {
		run.Summary, message = cmp.Or(strings.TrimPrefix(plaintext.OneLine(message), "command "), "timed out"), ""
	}
	// Upstream's wrapper names every error "Error" and puts the real name in the message.
	if name != "" && message != "" && !strings.HasPrefix(message, name) && (name != "Error" || inProcess) {
		message = name + ": " + message
	}
	if first, _, _ := strings.Cut(message, "\n"); !strings.Contains(output, first) {
		output = message + "\n" + output
	}
	if output != "" {
		const keptLines = 100
		run.Stderr = &trace.Capture{Tail: output, Lines: keptLines}
	}

	outline := tombstone.NewOutline(run)
	if !outline.ErrorFound {
		run.Summary = cmp.Or(message, inPlainWords(reason))
		if run.Summary != "" {
			outline = tombstone.NewOutline(run)
		}
	}
	return &diagnosis{
		fingerprint: outline.Fingerprint,
		digest:      digest.Hex(outline.Fingerprint+"\x00"+outline.Message+"\x00"+outline.StackSnippet, 16),
		tombstone: sync.OnceValue(func() *tombstone.Tombstone {
			t := tombstone.Describe(run)
			if inProcess {
				t.Reason, t.Runtime = reason, cmp.Or(t.Runtime, "node") // only upstream's Node hook writes these
			}
			if !codeKnown {
				t.ExitCode = 0
			}
			return t
		}),
	}
}

// inPlainWords returns what a reason says beyond the status, if anything.
func inPlainWords(reason string) string {
	switch {
	case reason == "uncaught_exception":
		return "uncaught exception"
	case reason == "unhandled_rejection":
		return "unhandled promise rejection"
	case isKnownReason(reason):
		return ""
	}
	return reason
}

// output joins the two excerpts that a producer may give.
func (f crashFields) output() string {
	var output string
	for _, raw := range []string{f.snippet, f.stackSnippet} {
		part := strings.Trim(plaintext.Clean(text(raw)), "\n")
		switch {
		case strings.HasPrefix(part, "[fatal-guard] process crashed"), strings.Contains(output, strings.TrimSpace(part)):
		case strings.Contains(part, strings.TrimSpace(output)):
			output = part + "\n"
		default:
			output += part + "\n"
		}
	}
	return output
}

// status works out how the run ended. A signal outranks the exit code, which
// upstream's sidecar gives as 1 for every signal.
func (f crashFields) status(reason string) (run tombstone.Run, codeKnown bool) {
	run.Cause, run.ExitCode, codeKnown = tombstone.CauseExit, int(number(f.exitCode)), text(f.exitCode) != ""
	if code, ok := strings.CutPrefix(reason, "exit code "); ok && !codeKnown {
		run.ExitCode, _ = strconv.Atoi(code)
	}
	if reason == "timeout" {
		const timeoutStatus = 3
		run.Cause, run.ExitCode = tombstone.CauseTimeout, cmp.Or(run.ExitCode, timeoutStatus)
		return run, true
	}

	names := signalNames()
	name := signalName(strings.ToUpper(text(f.signal)))
	if name == "" && isKnownReason(reason) {
		name = signalName(strings.ToUpper(strings.TrimPrefix(reason, "signal")))
	}
	n := int(number(f.signal))
	if n == 0 && run.ExitCode < 0 { // as Python reports a signal
		n = -run.ExitCode
	}
	if n <= 0 || n >= 128 {
		n = max(slices.Index(names, name), 0)
	} else if name == "" && n < len(names) {
		name = names[n]
	}
	if name == "" && n == 0 {
		return run, codeKnown
	}
	run.Cause, run.Signal = tombstone.CauseSignal, tombstone.Signal(cmp.Or(name, "SIG"+strconv.Itoa(n)))
	if n > 0 {
		run.ExitCode = 128 + n
	}
	return run, true
}

// signalNames has Linux's numbers, for a record that gives only a name or only a number.
var signalNames = sync.OnceValue(func() []string {
	return strings.Fields(`- SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV
		SIGUSR2 SIGPIPE SIGALRM SIGTERM SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU
		SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGIO SIGPWR SIGSYS`)
})

// signalName returns the name of a signal that text holds, or "".
func signalName(text string) string {
	i := strings.Index(text, "SIG")
	if i < 0 {
		return ""
	}
	rest := strings.TrimLeft(text[i:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
	const longest = 16
	return text[i:min(len(text)-len(rest), i+longest)]
}
