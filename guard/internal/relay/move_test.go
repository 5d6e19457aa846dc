//go:build unix

package relay

import (
	"bytes"
	"strings"
	"testing"
)

func TestABatchFromAPTYDoesNotEndBetweenCRAndLF(t *testing.T) {
	// Each piece that the pty gives ends in a CR, whose LF opens the next.
	const pieceSize = 4096
	waiting := strings.NewReader(strings.Repeat("\n"+strings.Repeat("x", pieceSize-2)+"\r", 20) + "\n")
	r := New(Stream{FromPTY: true, Read: func(_ int, into []byte) (int, error) {
		return waiting.Read(into[:min(len(into), (waiting.Len()+pieceSize-2)%pieceSize+1)])
	}})
	for waiting.Len() > 0 {
		batch, err := r.readPTY()
		if err != nil || bytes.HasSuffix(batch, []byte("\r")) {
			t.Fatalf("a batch of %d bytes ends in CR, or failed: %v", len(batch), err)
		}
	}
}
