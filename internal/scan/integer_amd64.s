//go:build !purego

#include "textflag.h"

#define CONSTANT(value, x, y) \
	MOVQ         value, AX \
	VMOVQ        AX, x     \
	VPBROADCASTQ x, y

// LOAD puts 16 bytes from the starts of two texts, kept within the data, in the
// halves of y, as digits.
#define LOAD(low, high, x, y) \
	MOVL        low(BX), AX          \
	MOVL        high(BX), DX         \
	CMPQ        AX, R10              \
	CMOVQHI     R10, AX              \
	CMPQ        DX, R10              \
	CMOVQHI     R10, DX              \
	VMOVDQU     (SI)(AX*1), x        \
	VINSERTI128 $1, (SI)(DX*1), y, y \
	VPXOR       y, Y15, y

// ALIGN makes a leading minus sign a zero, and moves each text to the top of its
// half. Each half of lengths starts with that of its text.
#define ALIGN(lengths, y) \
	VPCMPEQB y, Y8, Y3     \
	VPAND    Y3, Y9, Y3    \
	VPANDN   y, Y3, y      \
	VPSHUFB  Y6, lengths, Y3 \
	VPADDB   Y3, Y7, Y3    \
	VPSHUFB  Y3, y, y

DATA below<>+0(SB)/8, $0xf7f6f5f4f3f2f1f0
DATA below<>+8(SB)/8, $0xfffefdfcfbfaf9f8
DATA firstByte<>+0(SB)/8, $0xff
DATA firstByte<>+8(SB)/8, $0
GLOBL below<>(SB), RODATA|NOPTR, $16
GLOBL firstByte<>(SB), RODATA|NOPTR, $16

// func integerVectors(out []int64, data []byte, bounds []uint32) (all bool)
TEXT ·integerVectors(SB), NOSPLIT, $0-73
	CONSTANT($0x3030303030303030, X15, Y15)
	CONSTANT($0x0909090909090909, X14, Y14)
	CONSTANT($0x010a010a010a010a, X13, Y13)
	CONSTANT($0x0001006400010064, X12, Y12)
	CONSTANT($0x0001271000012710, X11, Y11)
	CONSTANT($100000000, X10, Y10)
	CONSTANT($0x1d1d1d1d1d1d1d1d, X8, Y8)   // a minus sign, less '0'
	VBROADCASTI128 firstByte<>(SB), Y9
	VBROADCASTI128 below<>(SB), Y7
	VPXOR          Y6, Y6, Y6
	MOVQ           out_base+0(FP), DI
	MOVQ           out_len+8(FP), CX
	MOVQ           data_base+24(FP), SI
	MOVQ           data_len+32(FP), R10
	MOVQ           bounds_base+48(FP), BX
	MOVL           $15, R8

next:
	// Y0 has texts 0 and 2, Y4 has 1 and 3, and Y1 each length.
	LOAD(0, 16, X0, Y0)
	LOAD(8, 24, X4, Y4)
	VMOVDQU (BX), Y1
	VPSLLQ  $32, Y1, Y2
	VPSUBQ  Y2, Y1, Y1
	VPSRLQ  $32, Y1, Y1

	// Y2 is all ones for a minus sign.
	VPUNPCKLQDQ Y4, Y0, Y2
	VPXOR       Y2, Y8, Y2
	VPSLLQ      $56, Y2, Y2
	VPCMPEQQ    Y2, Y6, Y2

	VPSRLDQ $8, Y1, Y5
	ALIGN(Y1, Y0)
	ALIGN(Y5, Y4)

	// Y5 is all ones for up to 16 bytes that have a digit and nothing else.
	VPUNPCKLQDQ Y4, Y0, Y3
	VPUNPCKHQDQ Y4, Y0, Y5
	VPMAXUB     Y3, Y5, Y5
	VPSUBUSB    Y14, Y5, Y5
	VPCMPEQQ    Y6, Y6, Y3
	VPADDQ      Y3, Y1, Y3
	VPSRLQ      $4, Y3, Y3
	VPOR        Y3, Y5, Y5
	VPCMPEQQ    Y5, Y6, Y5
	VPADDQ      Y1, Y2, Y1
	VPCMPGTQ    Y6, Y1, Y1
	VPAND       Y1, Y5, Y5
	VMOVMSKPD   Y5, AX
	ANDL        AX, R8

	// Digits add up in twos, fours, eights and sixteens.
	VPMADDUBSW Y13, Y0, Y0
	VPMADDUBSW Y13, Y4, Y4
	VPMADDWD   Y12, Y0, Y0
	VPMADDWD   Y12, Y4, Y4
	VPACKUSDW  Y4, Y0, Y0
	VPMADDWD   Y11, Y0, Y0
	VPSRLQ     $32, Y0, Y1
	VPMULUDQ   Y10, Y0, Y0
	VPADDQ     Y0, Y1, Y0
	VPXOR      Y0, Y2, Y0
	VPSUBQ     Y2, Y0, Y0

	// Other text gives the least number.
	VPAND    Y0, Y5, Y0
	VPCMPEQQ Y5, Y6, Y5
	VPSLLQ   $63, Y5, Y5
	VPOR     Y0, Y5, Y0
	VMOVDQU  Y0, (DI)

	ADDQ $32, DI
	ADDQ $32, BX
	SUBQ $4, CX
	JNZ  next

	CMPL  R8, $15
	SETEQ all+72(FP)
	VZEROUPPER
	RET
