//go:build !purego

#include "textflag.h"
#include "members_amd64.h"

// ONE_BIT writes the index of the lowest bit of AX, or junk, and clears the bit.
#define ONE_BIT(offset) \
	TZCNTQ AX, BX         \
	BLSRQ  AX, AX         \
	ADDL   R8, BX         \
	MOVL   BX, offset(DI)

// EIGHT_BITS writes eight indexes for the low byte of AX, and keeps the real ones.
#define EIGHT_BITS \
	MOVBLZX   AX, BX          \
	SHRQ      $8, AX          \
	VPMOVZXBD (R11)(BX*8), Y0 \
	POPCNTL   BX, BX          \
	VPADDD    Y0, Y3, Y0      \
	VPADDD    Y3, Y13, Y3     \
	VMOVDQU   Y0, (DI)        \
	LEAQ      (DI)(BX*4), DI

// INDEXES writes the index of each bit of AX. Lines are nearly always sparse and
// words dense, so its branch is predictable.
#define INDEXES \
	POPCNTQ AX, DX \
	CMPQ DX, $4 \
	JA dense \
	ONE_BIT(0) \
	ONE_BIT(4) \
	ONE_BIT(8) \
	ONE_BIT(12) \
	LEAQ (DI)(DX*4), DI \
	JMP advance \
dense: \
	VMOVD R8, X3 \
	VPBROADCASTD X3, Y3 \
	EIGHT_BITS \
	EIGHT_BITS \
	EIGHT_BITS \
	EIGHT_BITS \
	EIGHT_BITS \
	EIGHT_BITS \
	EIGHT_BITS \
	EIGHT_BITS \
advance:

// func scanVectors(nibbles *[2][16]byte, out []uint32, data []byte, base uint32, edges, before uint8) int
TEXT ·scanVectors(SB), NOSPLIT, $0-72
	MOVQ           nibbles+0(FP), AX
	LOAD_SET
	BROADCAST($0x0000000800000008, X13, Y13)
	MOVQ           out_base+8(FP), DI
	MOVQ           data_base+32(FP), SI
	MOVQ           data_len+40(FP), CX
	MOVL           base+56(FP), R8
	MOVBQZX        edges+60(FP), R9
	NEGQ           R9                    // all ones when looking for edges
	MOVBQZX        before+61(FP), R10
	MOVQ           ·setBits(SB), R11

next:
	MEMBERS(0, AX)
	MEMBERS(32, BX)
	SHLQ $32, BX
	ORQ  BX, AX

	// An edge is a bit that differs from the one below it.
	LEAQ (R10)(AX*2), BX
	MOVQ AX, R10
	SHRQ $63, R10
	ANDQ R9, BX
	XORQ BX, AX

	INDEXES
	ADDQ $64, SI
	ADDL $64, R8
	SUBQ $64, CX
	JNZ  next

	SUBQ out_base+8(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+64(FP)
	VZEROUPPER
	RET

// func maskVectors(nibbles *[2][16]byte, out []uint64, data []byte)
TEXT ·maskVectors(SB), NOSPLIT, $0-56
	MOVQ nibbles+0(FP), AX
	LOAD_SET
	MOVQ out_base+8(FP), DI
	MOVQ data_base+32(FP), SI
	MOVQ data_len+40(FP), CX

next:
	MEMBERS(0, AX)
	MEMBERS(32, BX)
	MOVL AX, (DI)
	MOVL BX, 4(DI)
	ADDQ $8, DI
	ADDQ $64, SI
	SUBQ $64, CX
	JNZ  next

	VZEROUPPER
	RET

// func indexVectors(out []uint32, mask []uint64, base uint32) int
TEXT ·indexVectors(SB), NOSPLIT, $0-64
	BROADCAST($0x0000000800000008, X13, Y13)
	MOVQ out_base+0(FP), DI
	MOVQ mask_base+24(FP), SI
	MOVQ mask_len+32(FP), CX
	MOVL base+48(FP), R8
	MOVQ ·setBits(SB), R11

next:
	MOVQ (SI), AX
	INDEXES
	ADDQ $8, SI
	ADDL $64, R8
	DECQ CX
	JNZ  next

	SUBQ out_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET

// SEPARATORS sets mask to the delimiters and line feeds of the 32 bytes at offset(SI).
// Each byte of Y6 counts its specials, and Y7 gathers top bits.
#define SEPARATORS(offset, mask) \
	VMOVDQU   offset(SI), Y0 \
	VPOR      Y0, Y7, Y7     \
	VPCMPEQB  Y0, Y10, Y1    \
	VPCMPEQB  Y0, Y11, Y2    \
	VPOR      Y1, Y2, Y2     \
	VPCMPEQB  Y0, Y9, Y1     \
	VPCMPEQB  Y0, Y8, Y0     \
	VPOR      Y1, Y2, Y2     \
	VPSUBB    Y2, Y6, Y6     \
	VPOR      Y0, Y1, Y0     \
	VPMOVMSKB Y0, mask

// func separateVectors(out []uint32, data []byte, base uint32, delimiter, quote byte) (found, specials int, high bool)
TEXT ·separateVectors(SB), NOSPLIT, $0-73
	VPBROADCASTB delimiter+52(FP), Y8
	VPBROADCASTB quote+53(FP), Y11
	BROADCAST($0x0a0a0a0a0a0a0a0a, X9, Y9)
	BROADCAST($0x0d0d0d0d0d0d0d0d, X10, Y10)
	BROADCAST($0x0000000800000008, X13, Y13)
	VPXOR        Y6, Y6, Y6
	VPXOR        Y7, Y7, Y7
	MOVQ         out_base+0(FP), DI
	MOVQ         data_base+24(FP), SI
	MOVQ         data_len+32(FP), CX
	MOVL         base+48(FP), R8
	MOVQ         ·setBits(SB), R11

next:
	SEPARATORS(0, AX)
	SEPARATORS(32, BX)
	SHLQ $32, BX
	ORQ  BX, AX
	INDEXES
	ADDQ $64, SI
	ADDL $64, R8
	SUBQ $64, CX
	JNZ  next

	SUBQ         out_base+0(FP), DI
	SHRQ         $2, DI
	MOVQ         DI, found+56(FP)
	VPXOR        Y0, Y0, Y0
	VPSADBW      Y0, Y6, Y6
	VEXTRACTI128 $1, Y6, X0
	VPADDQ       X0, X6, X6
	VPSRLDQ      $8, X6, X0
	VPADDQ       X0, X6, X6
	VMOVQ        X6, specials+64(FP)
	VPMOVMSKB    Y7, AX
	TESTL        AX, AX
	SETNE        high+72(FP)
	VZEROUPPER
	RET

// TWO_MARKS loads the two marks at each of two choices.
#define TWO_MARKS(offset, x) \
	MOVL    offset(BX), AX     \
	MOVL    (offset+4)(BX), DX \
	VMOVQ   (SI)(AX*4), x      \
	VMOVHPS (SI)(DX*4), x, x

// func betweenVectors(bounds, marks, chosen []uint32) (anyEmpty bool)
TEXT ·betweenVectors(SB), NOSPLIT, $0-73
	BROADCAST($1, X8, Y8)
	VPXOR Y7, Y7, Y7
	MOVQ  bounds_base+0(FP), DI
	MOVQ  marks_base+24(FP), SI
	MOVQ  chosen_base+48(FP), BX
	MOVQ  chosen_len+56(FP), CX

next:
	TWO_MARKS(0, X0)
	TWO_MARKS(8, X1)
	VINSERTI128 $1, X1, Y0, Y0
	VPADDD      Y0, Y8, Y0
	VMOVDQU     Y0, (DI)
	VPSHUFD     $0xb1, Y0, Y1 // each start beside its end
	VPCMPEQD    Y0, Y1, Y1
	VPOR        Y1, Y7, Y7
	ADDQ        $16, BX
	ADDQ        $32, DI
	SUBQ        $4, CX
	JNZ         next

	VPTEST Y7, Y7
	SETNE  anyEmpty+72(FP)
	VZEROUPPER
	RET

// func asciiVectors(data []byte) bool
TEXT ·asciiVectors(SB), NOSPLIT, $0-25
	MOVQ  data_base+0(FP), SI
	MOVQ  data_len+8(FP), CX
	VPXOR Y0, Y0, Y0

next:
	VMOVDQU (SI), Y1
	VPOR    32(SI), Y1, Y1
	VPOR    64(SI), Y1, Y1
	VPOR    96(SI), Y1, Y1
	VPOR    Y1, Y0, Y0
	ADDQ    $128, SI
	SUBQ    $128, CX
	JNZ     next

	VPMOVMSKB Y0, AX
	TESTL     AX, AX
	SETEQ     ret+24(FP)
	VZEROUPPER
	RET
