package spawn

// MaxRSSUnit is the number of bytes in a unit of Rusage.Maxrss.
const MaxRSSUnit = 1

// DieWithParent does nothing: macOS has no parent-death signal.
func (p *Program) DieWithParent() {}

// AdoptOrphans reports that macOS gives every orphan to launchd.
func AdoptOrphans() bool { return false }
