package tombstone

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fatal-guard/fatal-guard/tombstone/trace"
)

// ErrNewerFormat is wrapped by [Decode]'s error for a tombstone that only a later release can read.
var ErrNewerFormat = errors.New("it was written by a newer release")

// Decode reads a tombstone of either size that this package wrote. Fields that
// it does not know are ignored.
func Decode(data []byte) (*Tombstone, error) {
	var t Tombstone
	// A field of another type does not stop the rest, so the version is known even then.
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &t)
	switch {
	case t.SchemaVersion > SchemaVersion:
		err = fmt.Errorf("%w (schemaVersion %d; this one reads %d)", ErrNewerFormat, t.SchemaVersion, SchemaVersion)
	case err != nil:
	case t.SchemaVersion != SchemaVersion:
		err = errors.New("it has no schemaVersion")
	case t.Cause == "":
		err = errors.New("it has no cause, so another program wrote it")
	default:
		return &t, nil
	}
	return nil, fmt.Errorf("cannot read tombstone: %w", err)
}

// JSON returns the full tombstone, indented and ending in a newline.
func (t *Tombstone) JSON() []byte {
	w := writer{out: make([]byte, 0, 8<<10)}
	object(&w, t, writeFull)
	return append(w.out, '\n')
}

func writeFull(w *writer, t *Tombstone) {
	writeFlat(w, t)
	if len(t.Argv) > 0 {
		w.key("argv").strings(t.Argv)
	}
	w.optional("cwd", t.Cwd)
	if t.Frames != nil {
		objects(w.key("frames"), t.Frames, writeFrame)
	}
	if t.Causes != nil {
		objects(w.key("causes"), t.Causes, writeCause)
	}
	if t.Grouping.Version != 0 {
		object(w.key("grouping"), t.Grouping, writeGrouping)
	}
	if t.Output != nil {
		object(w.key("output"), t.Output, writeOutput)
	}
	if t.Resources != nil {
		object(w.key("resources"), t.Resources, writeResources)
	}
	if t.Context != nil {
		object(w.key("context"), t.Context, writeContext)
	}
}

func writeFrame(w *writer, f trace.Frame) {
	w.optional("function", f.Function)
	w.optional("file", f.File)
	if f.Line != 0 {
		w.key("line").int(f.Line)
	}
	w.flag("own", f.Own)
}

func writeCause(w *writer, c trace.Cause) {
	w.optional("errorName", c.ErrorName)
	w.optional("message", c.Message)
	w.optional("location", c.Location)
	if len(c.Frames) > 0 {
		objects(w.key("frames"), c.Frames, writeFrame)
	}
}

func writeGrouping(w *writer, g trace.Grouping) {
	w.key("version").int(g.Version)
	w.key("parts").strings(g.Parts)
}

func writeOutput(w *writer, o *Output) {
	stream := func(name string, tail *Tail) {
		if tail != nil {
			object(w.key(name), tail, writeTail)
		}
	}
	stream("stderr", o.Stderr)
	stream("stdout", o.Stdout)
	stream("combined", o.Combined)
}

func writeTail(w *writer, t *Tail) {
	w.key("text").string(t.Text)
	w.key("truncated").bool(t.Truncated)
}

func writeResources(w *writer, r *Resources) {
	w.key("cpu_user_s").float(r.CPUUserS)
	w.key("cpu_system_s").float(r.CPUSystemS)
	w.key("peak_rss_mb").float(r.PeakRSSMB)
	if r.MemoryLimitMB != 0 {
		w.key("memory_limit_mb").float(r.MemoryLimitMB)
	}
	objects(w.key("samples"), r.Samples, writeSample)
	objects(w.key("processes"), r.Processes, writeProcess)
	if r.OOM != nil {
		object(w.key("oom"), r.OOM, writeOOM)
	}
	w.flag("core_dumped", r.CoreDumped)
	if len(r.Exhausted) > 0 {
		objects(w.key("exhausted"), r.Exhausted, writeExhaustion)
	}
}

func writeSample(w *writer, s Sample) {
	w.key("elapsed_s").float(s.ElapsedS)
	w.key("rss_mb").float(s.RSSMB)
	w.key("cpu_percent").float(s.CPUPercent)
	w.key("threads").int(s.Threads)
	w.key("open_files").int(s.OpenFiles)
	w.key("processes").int(s.Processes)
}

func writeProcess(w *writer, p Process) {
	w.key("pid").int(p.PID)
	w.key("ppid").int(p.PPID)
	w.key("command").string(p.Command)
	w.key("rss_mb").float(p.RSSMB)
	w.key("cpu_percent").float(p.CPUPercent)
	w.optional("state", p.State)
	w.optional("waits_in", p.WaitsIn)
	w.flag("hung", p.Hung)
}

func writeOOM(w *writer, o *OOM) {
	w.key("conclusive").bool(o.Conclusive)
	w.key("evidence").string(o.Evidence)
}

func writeExhaustion(w *writer, e Exhaustion) {
	w.key("resource").string(e.Resource)
	w.key("detail").string(e.Detail)
}

func writeContext(w *writer, c *Context) {
	w.key("wrapper_version").string(c.WrapperVersion)
	w.key("os").string(c.OS)
	w.key("arch").string(c.Arch)
	w.optional("git_commit", c.GitCommit)
	w.optional("ci_job_url", c.CIJobURL)
	w.key("restart").int(c.Restart)
}
