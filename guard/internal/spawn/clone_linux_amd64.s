#include "textflag.h"

#define SYS_clone 56

// func clone(flags uintptr) int
TEXT ·clone(SB),NOSPLIT|NOFRAME,$0-16
	MOVQ	flags+0(FP), DI
	MOVQ	$0, SI // no new stack
	MOVQ	$SYS_clone, AX
	POPQ	R12
	SYSCALL
	PUSHQ	R12
	MOVQ	AX, ret+8(FP)
	RET
