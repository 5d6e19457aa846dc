//go:build unix

package relay

import (
	"bytes"
	"io"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
)

// ptyBatch is how much is gathered from a pty before it is shown. More would
// delay the answer to Ctrl-C in a flood.
const ptyBatch = 16 << 10

// The start of a line waits this long for the rest, unless it is this long already.
const (
	holdMilliseconds = 20
	longestHeld      = 64 << 10
)

// move copies what waits in the source. It returns io.EOF at the end of the
// stream, and EAGAIN if nothing waits.
func (r *Relay) move() (int, error) {
	r.busy.Store(true)
	defer r.busy.Store(false)
	if r.FromPTY {
		return r.deliver(r.readPTY())
	}
	waiting := fdio.Unread(r.Source)
	if waiting > fdio.PipeBuf && r.Kind == Pipe && !r.noTee && len(r.held) == 0 {
		if n, err := r.tee(); !r.noTee {
			return n, err
		}
	}
	// Reading no more than was there keeps a small batch small enough for one atomic write.
	return r.deliver(r.read(r.space(max(waiting, 1))))
}

// space returns up to size bytes of the buffer, which stays small for a command that says little.
func (r *Relay) space(size int) []byte {
	if size > len(r.buffer) && len(r.buffer) < bufferSize {
		if size <= fdio.PipeBuf {
			r.buffer = make([]byte, fdio.PipeBuf)
		} else {
			r.buffer = make([]byte, bufferSize)
		}
	}
	return r.buffer[:min(size, len(r.buffer))]
}

func (r *Relay) read(into []byte) ([]byte, error) {
	n, err := fdio.Read(r.Source, into)
	if n == 0 && !fdio.WouldBlock(err) {
		err = io.EOF // A pty ends with EIO.
	}
	return into[:n], err
}

// readPTY gathers the small pieces that a pty gives, and does not stop between
// a CR and the LF that it was added to.
func (r *Relay) readPTY() ([]byte, error) {
	buffer := r.space(2 * ptyBatch)
	n := 0
	for n < ptyBatch || buffer[n-1] == '\r' && n < len(buffer) {
		piece, err := r.read(buffer[n:])
		if err != nil {
			if n == 0 {
				return nil, err
			}
			break
		}
		n += len(piece)
	}
	return buffer[:n], nil
}

// deliver records and writes what a read gave.
func (r *Relay) deliver(data []byte, err error) (int, error) {
	if err != nil {
		return 0, err
	}
	r.record(data)
	if r.Kind == Terminal {
		return len(data), r.Show(data)
	}
	rest := data
	if len(r.held) > 0 {
		end := bytes.IndexByte(rest, '\n') + 1
		if end == 0 {
			end = len(rest)
		}
		r.held, rest = append(r.held, rest[:end]...), rest[end:]
		if r.held[len(r.held)-1] != '\n' && len(r.held) < longestHeld {
			return len(data), nil
		}
		if err := r.flush(); err != nil {
			return 0, err
		}
	}
	// A full source may have cut a write, and another job could write into the gap.
	if end := bytes.LastIndexByte(data, '\n') + 1; end > 0 && len(data) >= r.fullAt() {
		r.held, rest = append(r.held, data[end:]...), rest[:len(rest)-len(data[end:])]
	}
	return len(data), r.write(rest)
}

// fullAt is the size of a batch from which the source may have been full.
func (r *Relay) fullAt() int {
	if r.FromPTY {
		return 1 << 10
	}
	return 32 << 10
}

// flush writes the line that was held back.
func (r *Relay) flush() error {
	line := r.held
	r.held = r.held[:0]
	return r.write(line)
}

func (r *Relay) write(data []byte) error {
	if r.Kind == File {
		return fdio.Write(r.Destination, data)
	}
	return writeLines(r.Destination, data)
}

func (r *Relay) record(data []byte) {
	_, _ = r.Recorder.Write(data)
	r.midLine.Store(data[len(data)-1] != '\n')
	r.copied.Add(uint64(len(data)))
}

// writeLines writes whole lines in pieces that a pipe takes atomically, so that
// another job on the same pipe cannot cut into a line.
func writeLines(fd int, data []byte) error {
	for len(data) > 0 {
		size := len(data)
		if size > fdio.PipeBuf {
			if end := bytes.LastIndexByte(data[:fdio.PipeBuf], '\n'); end >= 0 {
				size = end + 1
			} else if end := bytes.IndexByte(data, '\n'); end >= 0 {
				size = end + 1 // A line this long was never atomic.
			}
		}
		if err := fdio.Write(fd, data[:size]); err != nil {
			return err
		}
		data = data[size:]
	}
	return nil
}
