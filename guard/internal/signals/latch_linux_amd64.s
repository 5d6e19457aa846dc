#include "textflag.h"

// latched[signal] = 1. The kernel passes the signal as a C function's first argument.
TEXT ·latchHandler(SB),NOSPLIT|NOFRAME,$0-0
	MOVL	DI, DI
	LEAQ	·latched(SB), AX
	MOVL	$1, (AX)(DI*4)
	RET

TEXT ·latchHandlerAddress(SB),NOSPLIT,$0-8
	LEAQ	·latchHandler(SB), AX
	MOVQ	AX, ret+0(FP)
	RET
