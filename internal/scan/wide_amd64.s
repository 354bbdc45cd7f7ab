//go:build !purego

#include "textflag.h"

// These are maskVectors and indexVectors for AVX-512, which takes 64 bytes in one
// step and can pack the indexes of a mask's bits.

// func maskWide(nibbles *[2][16]byte, out []uint64, data []byte)
TEXT ·maskWide(SB), NOSPLIT, $0-56
	MOVQ            nibbles+0(FP), AX
	VBROADCASTI32X4 (AX), Z8
	VBROADCASTI32X4 16(AX), Z9
	MOVQ            $0x8040201008040201, AX
	VPBROADCASTQ    AX, Z10
	MOVL            $0x80, AX
	VPBROADCASTB    AX, Z11
	MOVQ            out_base+8(FP), DI
	MOVQ            data_base+32(FP), SI
	MOVQ            data_len+40(FP), CX

next:
	VMOVDQU64 (SI), Z0
	VPXORQ    Z0, Z11, Z1
	VPSRLW    $4, Z0, Z2
	VPSHUFB   Z0, Z8, Z0
	VPSHUFB   Z1, Z9, Z1
	VPERMB    Z10, Z2, Z2
	VPORQ     Z0, Z1, Z0
	VPTESTMB  Z0, Z2, K1
	KMOVQ     K1, (DI)
	ADDQ      $8, DI
	ADDQ      $64, SI
	SUBQ      $64, CX
	JNZ       next

	VZEROUPPER
	RET

// func indexWide(out []uint32, mask []uint64, base uint32) int
TEXT ·indexWide(SB), NOSPLIT, $0-64
	MOVQ         out_base+0(FP), DI
	MOVQ         mask_base+24(FP), SI
	MOVQ         mask_len+32(FP), CX
	MOVL         base+48(FP), AX
	VPBROADCASTD AX, Z3
	MOVL         $64, AX
	VPBROADCASTD AX, Z4
	VMOVDQU64    ·counting(SB), Z5

next:
	MOVQ          (SI), AX
	KMOVQ         AX, K1
	POPCNTQ       AX, DX
	VMOVDQA64     Z5, Z0
	VPCOMPRESSB   Z5, K1, Z0
	MOVQ          DI, BX
	LEAQ          (DI)(DX*4), DI

sixteen:
	VPMOVZXBD X0, Z1
	VPADDD    Z1, Z3, Z1
	VMOVDQU32 Z1, (BX)
	SUBQ      $16, DX
	JLE       advance
	VALIGND   $4, Z0, Z0, Z0
	ADDQ      $64, BX
	JMP       sixteen

advance:
	VPADDD Z3, Z4, Z3
	ADDQ   $8, SI
	DECQ   CX
	JNZ    next

	SUBQ out_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET
