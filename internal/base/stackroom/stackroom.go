// Package stackroom grows a goroutine's stack once, while it holds few frames.
//
// Each time that Go grows a stack it looks up every frame in the executable's
// tables, which are 4 MB that a run has otherwise no need to map.
package stackroom

// size is about what a diagnosis needs. Only the part that is used takes memory.
const size = 56 << 10

// With no imports, this runs before the libraries' own initialisation.
func init() { Reserve() }

// Reserve makes room on the calling goroutine's stack.
func Reserve() { enter(false) }

// enter needs a large frame, but with touch false never writes to it.
//
//go:noinline
func enter(touch bool) {
	if touch {
		var room [size]byte
		keep(&room)
	}
}

//go:noinline
func keep(*[size]byte) {}
