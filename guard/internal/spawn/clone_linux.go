//go:build amd64 || arm64

package spawn

// canShareMemory says that clone may be given CLONE_VM with CLONE_VFORK.
const canShareMemory = true

// clone returns the child's pid, 0 in the child, or a negated errno. It keeps its
// return address in a register, since a child on the same stack would overwrite it.
func clone(flags uintptr) int
