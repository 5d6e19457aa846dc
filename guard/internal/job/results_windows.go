package job

import "github.com/fatal-guard/fatal-guard/tombstone/trace"

// way is how the command's output reaches a destination.
type way int

const (
	direct   way = iota // the command gets the destination itself, unrecorded
	readBack            // the same, and the file is read after a crash
	viaPipe
)

// Exited is closed when the command has ended.
func (j *Job) Exited() <-chan struct{} { return j.exited }

// HasExited reports whether Exited is closed.
func (j *Job) HasExited() bool {
	select {
	case <-j.exited:
		return true
	default:
		return false
	}
}

// Captures returns the end of the output, after Finish.
func (j *Job) Captures() Captures {
	var captures Captures
	for _, s := range j.streams {
		switch capture := s.capture(j.config.CaptureLines); {
		case s.stdout && s.stderr:
			captures.Combined = capture
		case s.stdout:
			captures.Stdout = capture
		default:
			captures.Stderr = capture
		}
	}
	return captures
}

func (s *stream) name() string {
	if s.stdout {
		return "stdout"
	}
	return "stderr"
}

func (s *stream) capture(lines int) *trace.Capture {
	if s.data != nil {
		return s.data.capture(lines)
	}
	return s.recorder.capture()
}
