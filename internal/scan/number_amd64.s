//go:build !purego

#include "go_asm.h"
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
	VPSLLQ   $16, Y2, Y2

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
	VPSLLQ   $24, Y5, Y5
	VPOR     Y5, Y2, Y2

	// The bytes above the point are the places, and those below move up over it.
	VPANDN  Y14, Y4, Y1
	VPSLLQ  $8, Y1, Y1
	VPSADBW Y1, Y6, Y1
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

	// Each number is its digits and then the rest.
	VPUNPCKLQDQ  Y2, Y0, Y1
	VPUNPCKHQDQ  Y2, Y0, Y0
	VMOVDQU      X1, (DI)
	VMOVDQU      X0, 16(DI)
	VEXTRACTI128 $1, Y1, 32(DI)
	VEXTRACTI128 $1, Y0, 48(DI)

	ADDQ $64, DI
	ADDQ $32, BX
	SUBQ $4, CX
	JNZ  next

	VZEROUPPER
	RET

// The 32 bytes from last+2+n have ones in their last n, for n from -2 to 32.
DATA last<>+34(SB)/8, $-1
DATA last<>+42(SB)/8, $-1
DATA last<>+50(SB)/8, $-1
DATA last<>+58(SB)/8, $-1
GLOBL last<>(SB), RODATA|NOPTR, $66

// func longNumberVectors(out []Number, data []byte, bounds []uint32, point byte)
TEXT ·longNumberVectors(SB), NOSPLIT, $0-73
	CONSTANT($0x3030303030303030, X15, Y15)
	CONSTANT($0x0909090909090909, X13, Y13)
	CONSTANT($0x010a010a010a010a, X12, Y12)
	CONSTANT($0x0001006400010064, X11, Y11)
	CONSTANT($0x0001271000012710, X10, Y10)
	VPBROADCASTB point+72(FP), Y7
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         data_base+24(FP), SI
	MOVQ         data_len+32(FP), R10
	SUBQ         $const_lookBack, R10
	MOVQ         bounds_base+48(FP), BX
	LEAQ         last<>+2(SB), R11
	MOVQ         $10000000000000000, R12
	XORL         R13, R13

next:
	// The text ends lookBack bytes after R8, and has DX. One out of reach has none.
	MOVL    4(BX), DX
	LEAQ    -const_lookBack(DX), R8
	SUBL    (BX), DX
	CMPQ    R8, R10
	CMOVQHI R13, R8
	CMOVQHI R13, DX
	CMPQ    DX, $32
	CMOVQHI R13, DX
	ADDQ    SI, R8

	// A minus sign is not counted.
	MOVQ  R8, R9
	SUBQ  DX, R9
	XORL  AX, AX
	CMPB  const_lookBack(R9), $'-'
	SETEQ AX
	MOVB  AX, Number_Negative(DI)
	SUBQ  AX, DX

	// R9 bytes follow the last point, and those before it move up over it.
	VMOVDQU   1(R8), Y0
	VMOVDQU   (R8), Y1
	VPCMPEQB  Y0, Y7, Y2
	VPMOVMSKB Y2, R9
	LZCNTL    R9, R9
	VMOVDQU   (R11)(R9*1), Y2
	VPBLENDVB Y2, Y0, Y1, Y0
	CMPQ      R9, DX
	LEAQ      -1(DX), AX
	CMOVQLT   AX, DX
	CMOVQGE   R13, R9
	MOVW      R9, Number_Places(DI)
	VPXOR     Y0, Y15, Y0
	VPAND     (R11)(DX*1), Y0, Y0

	// DX turns negative for no digits, too many places or another byte.
	DECQ     DX
	SUBQ     $(const_mostDigits+1), R9
	NOTQ     R9
	ORQ      R9, DX
	VPSUBUSB Y13, Y0, Y1
	VPTEST   Y1, Y1
	SETNE    R9

	// Digits add up in twos, fours and eights. The first sixteen must be under 1000.
	VPMADDUBSW   Y12, Y0, Y0
	VPMADDWD     Y11, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSDW    X1, X0, X0
	VPMADDWD     X10, X0, X0
	VMOVQ        X0, AX
	RORQ         $32, AX
	CMPQ         AX, $1000
	SETCC        R8
	SHRQ         $63, DX
	ORL          R8, DX
	ORL          R9, DX
	MOVB         DX, Number_Other(DI)
	IMULQ        R12, AX
	VPEXTRQ      $1, X0, DX
	MOVL         DX, R8
	SHRQ         $32, DX
	IMUL3Q       $100000000, R8, R8
	ADDQ         DX, AX
	ADDQ         R8, AX
	MOVQ         AX, Number_Digits(DI)

	ADDQ $Number__size, DI
	ADDQ $8, BX
	DECQ CX
	JNZ  next

	VZEROUPPER
	RET
