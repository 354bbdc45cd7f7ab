//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// FIELD finds string AX of a batch. It stops if a whole move would leave the batch.
#define FIELD(bounds, capacity, start, length) \
	MOVL (bounds)(AX*8), start    \
	MOVL 4(bounds)(AX*8), length  \
	LEAQ const_moveBytes(length), CX \
	CMPQ CX, capacity             \
	JA   stop                     \
	SUBQ start, length            \
	CMPQ length, $0x80            \
	JAE  stop

// PUT writes a string after its length at R15, and moves R15 past it.
#define PUT(data, start, length, again) \
	MOVB  length, (R15)           \
	ADDQ  data, start             \
	XORL  CX, CX                  \
again:                                \
	MOVOU (start)(CX*1), X0       \
	MOVOU 16(start)(CX*1), X1     \
	MOVOU X0, 1(R15)(CX*1)        \
	MOVOU X1, 17(R15)(CX*1)       \
	ADDQ  $const_moveBytes, CX    \
	CMPQ  CX, length              \
	JB    again                   \
	LEAQ  1(R15)(length*1), R15

// func scatterSSE2(tails []tail, places []uint32, keys []byte, keyBounds []uint32, values []byte, valueBounds []uint32) (done int)
TEXT ·scatterSSE2(SB), NOSPLIT, $0-152
	MOVQ places_base+24(FP), BX
	MOVQ keys_base+48(FP), R8
	MOVQ keyBounds_base+72(FP), SI
	MOVQ values_base+96(FP), R9
	MOVQ valueBounds_base+120(FP), DI
	XORL AX, AX

next:
	CMPQ AX, places_len+32(FP)
	JAE  stop
	MOVL (BX)(AX*4), R10
	CMPQ R10, tails_len+8(FP)
	JAE  stop
	IMULQ $tail__size, R10
	ADDQ tails_base+0(FP), R10

	FIELD(SI, keys_cap+64(FP), R11, R12)
	FIELD(DI, values_cap+112(FP), R13, R14)

	MOVL tail_used(R10), R15
	LEAQ 2(R12)(R14*1), DX
	ADDQ R15, DX
	LEAQ const_moveBytes(DX), CX
	CMPQ CX, (tail_chunk+8)(R10)
	JA   stop
	MOVL DX, tail_used(R10)
	INCL tail_records(R10)
	ADDQ tail_chunk(R10), R15

	PUT(R8, R11, R12, moreKey)
	PUT(R9, R13, R14, moreValue)

	// The bucket's next record is likely to be as long as this one.
	ADDQ       R14, R12
	PREFETCHT1 64(R15)
	PREFETCHT1 64(R15)(R12*1)
	INCQ       AX
	JMP        next

stop:
	MOVQ AX, done+144(FP)
	RET
