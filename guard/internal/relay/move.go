//go:build unix

package relay

import (
	"io"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
)

// ptyBatch is how much is gathered from a pty before it is shown. A pty holds little,
// so the command would stand still while more was being written.
const ptyBatch = 8 << 10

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
		n, err := r.tee()
		if !r.noTee {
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
	n, err := r.Read(r.Source, into)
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
		// Past the batch it takes single bytes, since a whole piece may end in another CR.
		piece, err := r.read(buffer[n:max(ptyBatch, n+1)])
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
	return len(data), r.writeWholeLines(data)
}

func (r *Relay) record(data []byte) {
	_, _ = r.Recorder.Write(data)
	r.midLine.Store(data[len(data)-1] != '\n')
	r.copied.Add(uint64(len(data)))
}
