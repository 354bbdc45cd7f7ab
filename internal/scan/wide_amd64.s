//go:build !purego

#include "textflag.h"

// These are for AVX-512, which takes 64 bytes in one step and can pack the bytes
// that a mask selects.

// LOAD_SET prepares MEMBERS for the nibbles at AX.
#define LOAD_SET \
	VBROADCASTI32X4 (AX), Z8                \
	VBROADCASTI32X4 16(AX), Z9              \
	MOVQ            $0x8040201008040201, AX \
	VPBROADCASTQ    AX, Z10                 \
	MOVL            $0x80, AX               \
	VPBROADCASTB    AX, Z11

// MEMBERS sets K1 to one bit for each byte at SI.
#define MEMBERS \
	VMOVDQU64 (SI), Z0    \
	VPXORQ    Z0, Z11, Z1 \
	VPSRLW    $4, Z0, Z2  \
	VPSHUFB   Z0, Z8, Z0  \
	VPSHUFB   Z1, Z9, Z1  \
	VPERMB    Z10, Z2, Z2 \
	VPORQ     Z0, Z1, Z0  \
	VPTESTMB  Z0, Z2, K1

// LOAD_BASE prepares INDEXES to count from AX.
#define LOAD_BASE \
	VPBROADCASTD AX, Z3  \
	MOVL         $64, AX \
	VPBROADCASTD AX, Z4  \
	VMOVDQU64    ·counting(SB), Z5

// INDEXES writes the index of each bit of K1, which AX holds too, sixteen at a time.
#define INDEXES \
	POPCNTQ     AX, DX         \
	VMOVDQA64   Z5, Z0         \
	VPCOMPRESSB Z5, K1, Z0     \
	MOVQ        DI, BX         \
	LEAQ        (DI)(DX*4), DI \
sixteen: \
	VPMOVZXBD X0, Z1         \
	VPADDD    Z1, Z3, Z1     \
	VMOVDQU32 Z1, (BX)       \
	SUBQ      $16, DX        \
	JLE       advance        \
	VALIGND   $4, Z0, Z0, Z0 \
	ADDQ      $64, BX        \
	JMP       sixteen        \
advance: \
	VPADDD Z3, Z4, Z3

// func scanWide(nibbles *[2][16]byte, out []uint32, data []byte, base uint32) int
TEXT ·scanWide(SB), NOSPLIT, $0-72
	MOVQ nibbles+0(FP), AX
	LOAD_SET
	MOVL base+56(FP), AX
	LOAD_BASE
	MOVQ out_base+8(FP), DI
	MOVQ data_base+32(FP), SI
	MOVQ data_len+40(FP), CX

next:
	MEMBERS
	KMOVQ K1, AX
	INDEXES
	ADDQ  $64, SI
	SUBQ  $64, CX
	JNZ   next

	SUBQ out_base+8(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+64(FP)
	VZEROUPPER
	RET

// func maskWide(nibbles *[2][16]byte, out []uint64, data []byte)
TEXT ·maskWide(SB), NOSPLIT, $0-56
	MOVQ nibbles+0(FP), AX
	LOAD_SET
	MOVQ out_base+8(FP), DI
	MOVQ data_base+32(FP), SI
	MOVQ data_len+40(FP), CX

next:
	MEMBERS
	KMOVQ K1, (DI)
	ADDQ  $8, DI
	ADDQ  $64, SI
	SUBQ  $64, CX
	JNZ   next

	VZEROUPPER
	RET

// func indexWide(out []uint32, mask []uint64, base uint32) int
TEXT ·indexWide(SB), NOSPLIT, $0-64
	MOVL base+48(FP), AX
	LOAD_BASE
	MOVQ out_base+0(FP), DI
	MOVQ mask_base+24(FP), SI
	MOVQ mask_len+32(FP), CX

next:
	MOVQ  (SI), AX
	KMOVQ AX, K1
	INDEXES
	ADDQ  $8, SI
	DECQ  CX
	JNZ   next

	SUBQ out_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET

// func separateWide(out []uint32, data []byte, base uint32, delimiter, quote byte) (found, specials int, high bool)
TEXT ·separateWide(SB), NOSPLIT, $0-73
	MOVL         base+48(FP), AX
	LOAD_BASE
	VPBROADCASTB delimiter+52(FP), Z8
	VPBROADCASTB quote+53(FP), Z11
	MOVL         $10, AX
	VPBROADCASTB AX, Z9
	MOVL         $13, AX
	VPBROADCASTB AX, Z10
	VPXORQ       Z7, Z7, Z7
	XORL         R8, R8
	MOVQ         out_base+0(FP), DI
	MOVQ         data_base+24(FP), SI
	MOVQ         data_len+32(FP), CX

next:
	// A byte of Z1 is zero for a separator, and one of Z2 for a special.
	VMOVDQU64 (SI), Z0
	VPORQ     Z0, Z7, Z7
	VPXORQ    Z0, Z8, Z1
	VPXORQ    Z0, Z9, Z2
	VPXORQ    Z0, Z10, Z6
	VPXORQ    Z0, Z11, Z0
	VPMINUB   Z1, Z2, Z1
	VPMINUB   Z0, Z6, Z0
	VPMINUB   Z0, Z2, Z2
	VPTESTNMB Z1, Z1, K1
	VPTESTNMB Z2, Z2, K2
	KMOVQ     K2, AX
	POPCNTQ   AX, AX
	ADDQ      AX, R8
	KMOVQ     K1, AX
	INDEXES
	ADDQ      $64, SI
	SUBQ      $64, CX
	JNZ       next

	SUBQ     out_base+0(FP), DI
	SHRQ     $2, DI
	MOVQ     DI, found+56(FP)
	MOVQ     R8, specials+64(FP)
	VPMOVB2M Z7, K1
	KORTESTQ K1, K1
	SETNE    high+72(FP)
	VZEROUPPER
	RET

// func squeezeWide(out, data []byte, dropped []uint64) (kept int)
TEXT ·squeezeWide(SB), NOSPLIT, $0-80
	MOVQ out_base+0(FP), DI
	MOVQ data_base+24(FP), SI
	MOVQ dropped_base+48(FP), BX
	MOVQ dropped_len+56(FP), CX

next:
	MOVQ        (BX), AX
	NOTQ        AX
	KMOVQ       AX, K1
	POPCNTQ     AX, AX
	VMOVDQU64   (SI), Z0
	VPCOMPRESSB Z0, K1, Z0
	VMOVDQU64   Z0, (DI)
	ADDQ        AX, DI
	ADDQ        $64, SI
	ADDQ        $8, BX
	DECQ        CX
	JNZ         next

	SUBQ out_base+0(FP), DI
	MOVQ DI, kept+72(FP)
	VZEROUPPER
	RET
