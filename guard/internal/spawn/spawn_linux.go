package spawn

import "golang.org/x/sys/unix"

// MaxRSSUnit is the number of bytes in a unit of Rusage.Maxrss.
const MaxRSSUnit = 1024

// DieWithParent has the kernel kill the program if we are killed, as the
// caller meant when it killed us. Start it through Follow.
func (p *Program) DieWithParent() { p.Sys.Pdeathsig = unix.SIGKILL }

// AdoptOrphans makes this process the parent of its orphaned descendants, and
// reports whether the system allows that.
func AdoptOrphans() bool {
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil
}
