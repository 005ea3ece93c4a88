//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Exchanges the thread's signal mask with the one in the sharedMemory at R20.
#define SWAP_SIGNAL_MASK \
	MOVD $const_setMask, R0        \
	ADD  $sharedMemory_mask, R20, R1   \
	MOVD R1, R2                    \
	MOVD $const_signalSetSize, R3  \
	MOVD $const_sysSigprocmask, R8 \
	SVC

// Loads argument n of the systemCall at an offset from a register, by way of R9.
#define LOAD_ARGUMENT(n, offset, base, to) \
	MOVD (offset+systemCall_args+n*argument__size+argument_value)(base), to   \
	MOVD (offset+systemCall_args+n*argument__size+argument_address)(base), R9 \
	ADD  R9, to

// func vfork(script *systemCall, shared *sharedMemory) (pidOrErrno int)
TEXT ·vfork(SB), NOSPLIT, $0-24
	MOVD script+0(FP), R19
	MOVD shared+8(FP), R20
	SWAP_SIGNAL_MASK
	LOAD_ARGUMENT(0, sharedMemory_clone, R20, R0)
	LOAD_ARGUMENT(1, sharedMemory_clone, R20, R1)
	MOVD (sharedMemory_clone+systemCall_number)(R20), R8
	SVC
	CBZ  R0, child
	MOVD R0, pidOrErrno+16(FP)
	SWAP_SIGNAL_MASK
	RET

// The child is on our stack, so it works in registers alone.
child:
	MOVD $const_sysGetpid, R8
	SVC
	ADD  $(sharedMemory_row+const_pidWidth), R20, R1 // just past the last digit
	MOVD $10, R2

digit:
	UREM   R2, R0, R3
	UDIV   R2, R0
	ADD    $'0', R3
	MOVB.W R3, -1(R1)
	CBNZ   R0, digit

step:
	MOVD systemCall_number(R19), R8
	LOAD_ARGUMENT(0, 0, R19, R0)
	LOAD_ARGUMENT(1, 0, R19, R1)
	LOAD_ARGUMENT(2, 0, R19, R2)
	LOAD_ARGUMENT(3, 0, R19, R3)
	SVC
	MOVD systemCall_want(R19), R1
	CMP  R0, R1
	BEQ  next
	MOVB systemCall_optional(R19), R1
	CBZ  R1, failed

next:
	ADD  $systemCall__size, R19
	B    step

failed:
	NEG  R0, R0
	MOVD R0, sharedMemory_errno(R20)
	MOVD $const_cannotRun, R0
	MOVD $const_sysExit, R8
	SVC
	B    failed
