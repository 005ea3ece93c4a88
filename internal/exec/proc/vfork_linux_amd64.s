//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Exchanges the thread's signal mask with the one in the sharedMemory at R12.
#define SWAP_SIGNAL_MASK \
	MOVQ $const_setMask, DI        \
	LEAQ sharedMemory_mask(R12), SI    \
	MOVQ SI, DX                    \
	MOVQ $const_signalSetSize, R10 \
	MOVQ $const_sysSigprocmask, AX \
	SYSCALL

// Loads argument n of the systemCall at an offset from a register.
#define LOAD_ARGUMENT(n, offset, base, to) \
	MOVQ (offset+systemCall_args+n*argument__size+argument_value)(base), to \
	ADDQ (offset+systemCall_args+n*argument__size+argument_address)(base), to

// func vfork(script *systemCall, shared *sharedMemory) (pidOrErrno int)
TEXT ·vfork(SB), NOSPLIT, $0-24
	MOVQ  script+0(FP), BX
	MOVQ  shared+8(FP), R12
	SWAP_SIGNAL_MASK
	LOAD_ARGUMENT(0, sharedMemory_clone, R12, DI)
	LOAD_ARGUMENT(1, sharedMemory_clone, R12, SI)
	MOVQ  (sharedMemory_clone+systemCall_number)(R12), AX
	SYSCALL
	TESTQ AX, AX
	JEQ   child
	MOVQ  AX, pidOrErrno+16(FP)
	SWAP_SIGNAL_MASK
	RET

// The child is on our stack, so it works in registers alone.
child:
	MOVQ $const_sysGetpid, AX
	SYSCALL
	LEAQ (sharedMemory_row+const_pidWidth)(R12), DI // just past the last digit
	MOVL $10, CX

digit:
	XORL  DX, DX
	DIVL  CX
	ADDL  $'0', DX
	DECQ  DI
	MOVB  DX, (DI)
	TESTL AX, AX
	JNE   digit

step:
	MOVQ systemCall_number(BX), AX
	LOAD_ARGUMENT(0, 0, BX, DI)
	LOAD_ARGUMENT(1, 0, BX, SI)
	LOAD_ARGUMENT(2, 0, BX, DX)
	LOAD_ARGUMENT(3, 0, BX, R10)
	SYSCALL
	CMPQ AX, systemCall_want(BX)
	JEQ  next
	CMPB systemCall_optional(BX), $0
	JEQ  failed

next:
	ADDQ $systemCall__size, BX
	JMP  step

failed:
	NEGQ AX
	MOVQ AX, sharedMemory_errno(R12)
	MOVQ $const_cannotRun, DI
	MOVQ $const_sysExit, AX
	SYSCALL
	JMP  failed
