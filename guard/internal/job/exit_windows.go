package job

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func exitOf(state *os.ProcessState, process windows.Handle) Exit {
	if state == nil {
		return Exit{Code: statusKilled}
	}
	status := windows.NTStatus(state.ExitCode())
	return Exit{
		Code: state.ExitCode(), Summary: describeStatus(status), Interrupted: status == windows.STATUS_CONTROL_C_EXIT,
		User: state.UserTime(), System: state.SystemTime(), MaxRSS: peakWorkingSet(process),
	}
}

func peakWorkingSet(process windows.Handle) int64 {
	var counters struct { // PROCESS_MEMORY_COUNTERS
		size, pageFaults uint32
		peakWorkingSet   uintptr
		_                [7]uintptr
	}
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo").Call(
		uintptr(process), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
	return int64(counters.peakWorkingSet)
}

// describeStatus spells out a status that a tombstone's one byte cannot hold.
func describeStatus(status windows.NTStatus) string {
	if status <= 0xff {
		return ""
	}
	if meaning := exceptionMeaning(status); meaning != "" {
		return fmt.Sprintf("ended by exception 0x%08X (%s)", uint32(status), meaning)
	}
	return fmt.Sprintf("exited with status %d (0x%08X)", int32(status), uint32(status))
}

// The exceptions by which language runtimes throw.
const (
	exceptionCPlusPlus = 0xE06D7363
	exceptionDotNet    = 0xE0434352
)

// exceptionMeaning has its own words, since the system's are translated and full of unfilled blanks.
func exceptionMeaning(status windows.NTStatus) string {
	switch status {
	case windows.STATUS_ACCESS_VIOLATION:
		return "access violation"
	case windows.STATUS_IN_PAGE_ERROR:
		return "a page of memory could not be read"
	case windows.STATUS_DATATYPE_MISALIGNMENT:
		return "misaligned data"
	case windows.STATUS_STACK_OVERFLOW:
		return "stack overflow"
	case windows.STATUS_STACK_BUFFER_OVERRUN:
		return "abort or stack buffer overrun"
	case windows.STATUS_HEAP_CORRUPTION:
		return "heap corruption"
	case windows.STATUS_NO_MEMORY, windows.STATUS_COMMITMENT_LIMIT:
		return "out of memory"
	case windows.STATUS_ILLEGAL_INSTRUCTION:
		return "illegal instruction"
	case windows.STATUS_PRIVILEGED_INSTRUCTION:
		return "privileged instruction"
	case windows.STATUS_INTEGER_DIVIDE_BY_ZERO, windows.STATUS_FLOAT_DIVIDE_BY_ZERO:
		return "division by zero"
	case windows.STATUS_INTEGER_OVERFLOW, windows.STATUS_FLOAT_OVERFLOW, windows.STATUS_FLOAT_INVALID_OPERATION:
		return "arithmetic error"
	case windows.STATUS_INVALID_HANDLE:
		return "invalid handle"
	case windows.STATUS_INVALID_CRUNTIME_PARAMETER:
		return "invalid argument to the C runtime"
	case windows.STATUS_BREAKPOINT:
		return "breakpoint"
	case windows.STATUS_ASSERTION_FAILURE:
		return "assertion failure"
	case windows.STATUS_FATAL_APP_EXIT, windows.STATUS_FAIL_FAST_EXCEPTION:
		return "aborted"
	case windows.STATUS_DLL_NOT_FOUND:
		return "a DLL was not found"
	case windows.STATUS_ENTRYPOINT_NOT_FOUND, windows.STATUS_ORDINAL_NOT_FOUND:
		return "a DLL lacks a function"
	case windows.STATUS_DLL_INIT_FAILED:
		return "a DLL failed to start"
	case windows.STATUS_INVALID_IMAGE_FORMAT:
		return "a DLL is damaged or for another processor"
	case windows.STATUS_CONTROL_C_EXIT:
		return "Ctrl-C"
	case exceptionCPlusPlus:
		return "unhandled C++ exception"
	case exceptionDotNet:
		return "unhandled .NET exception"
	}
	return ""
}
