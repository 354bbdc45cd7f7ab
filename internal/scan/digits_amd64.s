//go:build !purego

#include "textflag.h"

#define CONSTANT(name, value) \
	DATA name<>+0(SB)/8, value  \
	DATA name<>+8(SB)/8, value  \
	DATA name<>+16(SB)/8, value \
	DATA name<>+24(SB)/8, value \
	GLOBL name<>(SB), RODATA|NOPTR, $32

CONSTANT(tooLarge, $0xfffe000000000000)
CONSTANT(twoTo52, $0x4330000000000000) // a float whose low bits count ones
CONSTANT(floatE8, $0x4197d78400000000)
CONSTANT(e8, $100000000)
CONSTANT(e4, $10000)
CONSTANT(overE4, $0xd1b71759)          // times 2^45
CONSTANT(e2, $0x0064006400640064)
CONSTANT(overE2, $0x147b147b147b147b)  // times 2^19
CONSTANT(e1, $0x000a000a000a000a)
CONSTANT(overE1, $0x199a199a199a199a)  // times 2^16
CONSTANT(ones, $0x0101010101010101)
CONSTANT(zeros, $0x3030303030303030)
CONSTANT(lastDigit, $0x0100000000000000)
CONSTANT(fourRooms, $0x0000004000000040)

DATA firstRooms<>+0(SB)/8, $0x0000001000000000
DATA firstRooms<>+8(SB)/8, $0x0000002000000010
DATA firstRooms<>+16(SB)/8, $0x0000003000000020
DATA firstRooms<>+24(SB)/8, $0x0000004000000030
GLOBL firstRooms<>(SB), RODATA|NOPTR, $32

// SPLIT takes the quotients in Y4, and their products in Y5. It puts the remainders
// of y so many bits above the quotients.
#define SPLIT(y, bits) \
	VPSUBQ Y5, y, y   \
	VPSLLQ bits, y, y \
	VPOR   Y4, y, y

// SPREAD gives each digit of four numbers below 10^8 a byte, the highest first.
#define SPREAD(y) \
	VPMULUDQ overE4<>(SB), y, Y4 \
	VPSRLQ   $45, Y4, Y4         \
	VPMULUDQ e4<>(SB), Y4, Y5    \
	SPLIT(y, $32)                \
	VPMULHUW overE2<>(SB), y, Y4 \
	VPSRLW   $3, Y4, Y4          \
	VPMULLW  e2<>(SB), Y4, Y5    \
	SPLIT(y, $16)                \
	VPMULHUW overE1<>(SB), y, Y4 \
	VPMULLW  e1<>(SB), Y4, Y5    \
	SPLIT(y, $8)

// LEADING sets a byte of lead to 1 for each zero before the first other digit of y.
#define LEADING(y, lead) \
	VPADDQ Y14, y, lead   \
	VPANDN lead, y, lead  \
	VPSRLQ $7, lead, lead \
	VPAND  ones<>(SB), lead, lead

// SPELL makes text of digits. Leading zeros become minus signs, which are 3 less.
#define SPELL(y, lead) \
	VPOR   zeros<>(SB), y, y \
	VPSUBB lead, y, y        \
	VPADDB lead, lead, lead  \
	VPSUBB lead, y, y

// func digitVectors(data []byte, bounds []uint32, numbers []int64) (done int)
TEXT ·digitVectors(SB), NOSPLIT, $0-80
	MOVQ     data_base+0(FP), DI
	MOVQ     bounds_base+24(FP), BX
	MOVQ     numbers_base+48(FP), SI
	MOVQ     numbers_len+56(FP), CX
	XORL     AX, AX
	VPXOR    Y13, Y13, Y13
	VPCMPEQQ Y14, Y14, Y14
	VMOVDQU  firstRooms<>(SB), Y12

next:
	// Y2 is all ones for a negative number, and Y0 the magnitude.
	VMOVDQU  (SI)(AX*8), Y0
	VPCMPGTQ Y0, Y13, Y2
	VPXOR    Y2, Y0, Y0
	VPSUBQ   Y2, Y0, Y0
	VPTEST   tooLarge<>(SB), Y0
	JNZ      done

	// Y1 takes all but the last eight digits. At this size floats divide exactly enough.
	VPOR     twoTo52<>(SB), Y0, Y1
	VSUBPD   twoTo52<>(SB), Y1, Y1
	VDIVPD   floatE8<>(SB), Y1, Y1
	VROUNDPD $11, Y1, Y1
	VADDPD   twoTo52<>(SB), Y1, Y1
	VPMULUDQ e8<>(SB), Y1, Y3
	VPSUBQ   Y3, Y0, Y0
	VPXOR    twoTo52<>(SB), Y1, Y1
	SPREAD(Y0)
	SPREAD(Y1)

	// Zeros among the last eight digits lead only if all before them do.
	LEADING(Y1, Y7)
	VPOR     lastDigit<>(SB), Y0, Y3
	LEADING(Y3, Y6)
	VPCMPEQQ Y1, Y13, Y3
	VPAND    Y3, Y6, Y6
	VPADDB   Y6, Y7, Y3
	VPSADBW  Y3, Y13, Y3
	VPADDQ   Y2, Y3, Y3
	VPADDQ   Y12, Y3, Y3
	VMOVDQU  Y3, (BX)(AX*8)
	VPADDQ   fourRooms<>(SB), Y12, Y12

	SPELL(Y1, Y7)
	SPELL(Y0, Y6)
	VPUNPCKLQDQ  Y0, Y1, Y2
	VPUNPCKHQDQ  Y0, Y1, Y3
	VMOVDQU      X2, (DI)
	VMOVDQU      X3, 16(DI)
	VEXTRACTI128 $1, Y2, 32(DI)
	VEXTRACTI128 $1, Y3, 48(DI)
	ADDQ         $64, DI
	ADDQ         $4, AX
	CMPQ         AX, CX
	JB           next

done:
	MOVQ AX, done+72(FP)
	VZEROUPPER
	RET
