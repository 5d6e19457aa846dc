//go:build unix

package terminal

import (
	"bytes"
	"time"

	"github.com/fatal-guard/fatal-guard/guard/internal/fdio"
)

const (
	// floodSize is the batch size from which the terminal's own output processing is
	// turned off for speed, since the pty has already done it.
	floodSize = 2 << 10
	// floodPause is the silence that ends a flood. Until then processing stays off,
	// because each change of modes wakes whoever waits on the terminal.
	floodPause = 2 * time.Millisecond
)

// Show writes a pty's output to a terminal without touching its modes. Whether
// an LF gets a CR is left to the terminal. It overwrites data.
func Show(terminal, master int, data []byte) error {
	if modesOf(terminal).addsCR() || modesOf(master).addsCR() {
		data = removeAddedCRs(data)
	}
	return fdio.Write(terminal, data)
}

func removeAddedCRs(data []byte) []byte {
	kept := data[:0]
	for {
		at := bytes.Index(data, []byte("\r\n"))
		if at < 0 {
			return append(kept, data...)
		}
		kept = append(append(kept, data[:at]...), '\n')
		data = data[at+2:]
	}
}

// Show is the package's Show for the controlling pty. While we hold the
// terminal it is exact also for a program that draws with a bare LF.
func (k *Keyboard) Show(master int, data []byte) error {
	k.mutex.Lock()
	data = k.withoutSecondEcho(data)
	if (k.reader == nil || k.onDemand()) && k.foreground && k.InForeground() {
		// A prompt must not appear before the modes that go with it.
		k.adjust()
		k.checkSoon()
	}
	// Output is slower with processing on, but others in our group may depend on it.
	flood := k.flooding || len(data) >= floodSize && k.leadsGroup
	exact := k.held && (!k.saved.addsCR() || flood || hasBareLF(data))
	if !exact {
		k.mutex.Unlock()
		return Show(k.pty.terminal, master, data)
	}
	k.showingVerbatim = true
	if !k.flooding {
		k.applyOurModes()
	}
	k.flooding = flood
	k.mutex.Unlock()

	err := fdio.Write(k.pty.terminal, data)

	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.showingVerbatim = false
	if flood {
		k.endFloodSoon()
	} else if k.held {
		k.applyOurModes()
	}
	return err
}

func (k *Keyboard) endFloodSoon() {
	if k.floodEnd == nil {
		k.floodEnd = time.AfterFunc(floodPause, k.endFlood)
	}
	k.floodEnd.Reset(floodPause)
}

// endFlood turns output processing on again, unless a write is under way. That will call for it anew.
func (k *Keyboard) endFlood() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.showingVerbatim {
		return
	}
	k.flooding = false
	if k.held && k.InForeground() {
		k.applyOurModes()
	}
}

func hasBareLF(data []byte) bool {
	return bytes.Count(data, []byte("\n")) != bytes.Count(data, []byte("\r\n"))
}
