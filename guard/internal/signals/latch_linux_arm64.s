#include "textflag.h"

// latched[signal] = 1. The kernel passes the signal as a C function's first argument.
TEXT ·latchHandler(SB),NOSPLIT|NOFRAME,$0-0
	MOVWU	R0, R0
	MOVD	$·latched(SB), R1
	MOVW	$1, R2
	MOVW	R2, (R1)(R0<<2)
	RET

TEXT ·latchHandlerAddress(SB),NOSPLIT,$0-8
	MOVD	$·latchHandler(SB), R0
	MOVD	R0, ret+0(FP)
	RET
