//go:build !purego

#include "textflag.h"

#define CONSTANT(value, x, y) \
	MOVQ         value, AX \
	VMOVQ        AX, x     \
	VPBROADCASTQ x, y

// START loads the start of a text, kept within the data.
#define START(offset, register) \
	MOVL    offset(BX), register \
	CMPQ    register, R10        \
	CMOVQHI R10, register

// func numberVectors(out []Number, data []byte, bounds []uint32, point byte)
TEXT ·numberVectors(SB), NOSPLIT, $0-73
	CONSTANT($0x3030303030303030, X15, Y15)
	CONSTANT($0x0101010101010101, X14, Y14)
	CONSTANT($0x0909090909090909, X13, Y13)
	CONSTANT($0x010a010a010a010a, X12, Y12)
	CONSTANT($0x0001006400010064, X11, Y11)
	CONSTANT($10000, X10, Y10)
	CONSTANT($8, X9, Y9)
	CONSTANT($0x1d, X8, Y8)        // a minus sign, less '0'
	VPBROADCASTB point+72(FP), Y7
	VPXOR        Y7, Y15, Y7
	VPXOR        Y6, Y6, Y6
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         data_base+24(FP), SI
	MOVQ         data_len+32(FP), R10
	MOVQ         bounds_base+48(FP), BX

next:
	// Y0 is eight bytes from each start, as digits, and Y1 each length.
	START(0, AX)
	START(8, DX)
	START(16, R8)
	START(24, R9)
	VMOVQ       (SI)(AX*1), X0
	VMOVHPS     (SI)(DX*1), X0, X0
	VMOVQ       (SI)(R8*1), X1
	VMOVHPS     (SI)(R9*1), X1, X1
	VINSERTI128 $1, X1, Y0, Y0
	VPXOR       Y0, Y15, Y0
	VMOVDQU     (BX), Y1
	VPSLLQ      $32, Y1, Y2
	VPSUBQ      Y2, Y1, Y1
	VPSRLQ      $32, Y1, Y1

	// Y2 is all ones for a minus sign, which becomes a zero.
	VPXOR    Y0, Y8, Y2
	VPSLLQ   $56, Y2, Y2
	VPCMPEQQ Y2, Y6, Y2
	VPAND    Y2, Y8, Y3
	VPXOR    Y0, Y3, Y0

	// The text moves to the top. Y5 gathers the signs of other text.
	VPCMPGTQ Y9, Y1, Y5
	VPSUBQ   Y1, Y9, Y3
	VPSLLQ   $3, Y3, Y3
	VPSLLVQ  Y3, Y0, Y0
	VPADDQ   Y1, Y2, Y1
	VPSRLQ   $63, Y2, Y2
	VPSLLQ   $48, Y2, Y2

	// Y3 has the low bit of each point, and Y4 is one less.
	VPCMPEQB Y0, Y7, Y3
	VPANDN   Y0, Y3, Y0
	VPAND    Y3, Y14, Y3
	VPSUBUSB Y13, Y0, Y4
	VPOR     Y4, Y5, Y5
	VPCMPEQQ Y6, Y6, Y4
	VPADDQ   Y3, Y4, Y4
	VPAND    Y3, Y4, Y3
	VPOR     Y3, Y5, Y5

	// Y3 is all ones if there is a point. There must be a digit besides.
	VPCMPGTQ Y4, Y6, Y3
	VPCMPEQQ Y3, Y6, Y3
	VPADDQ   Y1, Y3, Y1
	VPCMPGTQ Y6, Y1, Y1
	VPCMPEQQ Y5, Y6, Y5
	VPAND    Y1, Y5, Y5
	VPCMPEQQ Y5, Y6, Y5
	VPSRLQ   $63, Y5, Y5
	VPSLLQ   $56, Y5, Y5
	VPOR     Y5, Y2, Y2

	// The bytes above the point are the places, and those below move up over it.
	VPANDN  Y14, Y4, Y1
	VPSLLQ  $8, Y1, Y1
	VPSADBW Y1, Y6, Y1
	VPSLLQ  $32, Y1, Y1
	VPOR    Y1, Y2, Y2
	VPAND   Y3, Y4, Y4
	VPAND   Y0, Y4, Y1
	VPXOR   Y0, Y1, Y0
	VPSLLQ  $8, Y1, Y1
	VPOR    Y0, Y1, Y0

	// Digits add up in twos, fours and eights.
	VPMADDUBSW Y12, Y0, Y0
	VPMADDWD   Y11, Y0, Y0
	VPSRLQ     $32, Y0, Y1
	VPMULUDQ   Y10, Y0, Y0
	VPADDQ     Y0, Y1, Y0
	VPOR       Y0, Y2, Y0
	VMOVDQU    Y0, (DI)

	ADDQ $32, DI
	ADDQ $32, BX
	SUBQ $4, CX
	JNZ  next

	VZEROUPPER
	RET
