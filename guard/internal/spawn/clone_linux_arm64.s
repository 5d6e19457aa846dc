#include "textflag.h"

#define SYS_clone 220

// func clone(flags uintptr) int
TEXT ·clone(SB),NOSPLIT|NOFRAME,$0-16
	MOVD	flags+0(FP), R0
	MOVD	$0, R1 // no new stack
	MOVD	$SYS_clone, R8
	SVC
	MOVD	R0, ret+8(FP)
	RET
