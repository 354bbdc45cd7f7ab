//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

// These are the loops that gain much from the masks and the large registers of AVX-512.

// LOAD_PLACES_WIDE loads Z0 from BX, and ends the loop unless all are below Z15.
#define LOAD_PLACES_WIDE VMOVDQU32 (BX)(AX*4), Z0; VPCMPUD $5, Z15, Z0, K1; KORTESTW K1, K1; JNZ done

// TOTAL_WIDE adds up the eight numbers of a register.
#define TOTAL_WIDE(add, z, into) \
	VALIGNQ $4, z, z, Z0; add z, Z0, Z0;   \
	VEXTRACTI128 $1, Y0, X1; add X1, X0, X0; \
	VPSHUFD $0xee, X0, X1; add X1, X0, X0;   \
	VMOVQ X0, into

// func lookUpWide(dst, src []int64, at []uint32) int
TEXT ·lookUpWide(SB), NOSPLIT, $0-80
	GATHERING
	VPBROADCASTD DX, Z15
	MOVL         $-1, R8
	BZHIL        DX, R8, R8
	KMOVW        R8, K2
	KSHIFTRW     $8, K2, K3
	VMOVDQU64.Z  (SI), K2, Z2
	VMOVDQU64.Z  64(SI), K3, Z3
	START

next:
	LOAD_PLACES_WIDE
	VPMOVZXDQ Y0, Z0
	VPMOVZXDQ 32(BX)(AX*4), Z1
	VPERMI2Q  Z3, Z2, Z0
	VPERMI2Q  Z3, Z2, Z1
	VMOVDQU64 Z0, (DI)(AX*8)
	VMOVDQU64 Z1, 64(DI)(AX*8)
	AGAIN

done:
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// func pickWide(dst, src, at []uint32) int
TEXT ·pickWide(SB), NOSPLIT, $0-80
	GATHERING
	VPBROADCASTD DX, Z15
	SUBQ         $64, DX
	MOVL         $32, R8
	VPBROADCASTD R8, Z14
	VPADDD       Z14, Z14, Z13
	START

next:
	LOAD_PLACES_WIDE

	// If all lie within 64 of the first, they are taken from four registers.
	MOVL        (BX)(AX*4), R8
	CMPQ        R8, DX
	JGT         apart
	VPSUBD.BCST (BX)(AX*4), Z0, Z0
	VPCMPUD     $5, Z13, Z0, K1
	KORTESTW    K1, K1
	JNZ         apart
	VPTESTMD    Z14, Z0, K1
	VMOVDQU32   (SI)(R8*4), Z1
	VMOVDQU32   128(SI)(R8*4), Z2
	VPERMT2D    64(SI)(R8*4), Z0, Z1
	VPERMT2D    192(SI)(R8*4), Z0, Z2
	VMOVDQA32   Z2, K1, Z1
	VMOVDQU32   Z1, (DI)(AX*4)
	AGAIN
	JMP         done

apart:
	MOVE16(MOVL, 4)
	AGAIN

done:
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// KEEP keeps the rows whose place in Z0 has its bit in their word of Z2.
#define KEEP \
	VPRORVD Z0, Z2, Z2; VPTESTMD Z14, Z2, K1; VMOVDQU32 (SI)(AX*4), Z1; VPCOMPRESSD Z1, K1, Z1; \
	VMOVDQU32 Z1, (DI)(DX*4); KMOVW K1, R8; POPCNTL R8, R8; ADDQ R8, DX

// func keepByRegisters(dst, rows, at []uint32, set *uint32, size int) (done, kept int)
TEXT ·keepByRegisters(SB), NOSPLIT, $0-104
	MOVQ         dst_base+0(FP), DI
	MOVQ         rows_base+24(FP), SI
	MOVQ         rows_len+32(FP), CX
	MOVQ         at_base+48(FP), BX
	MOVQ         set+72(FP), R9
	MOVQ         size+80(FP), DX
	VPBROADCASTD DX, Z15
	MOVL         $1, DX
	VPBROADCASTD DX, Z14
	VPSLLD       $10, Z14, Z13
	VPSLLD       $11, Z14, Z12
	VMOVDQU32    (R9), Z16
	VMOVDQU32    64(R9), Z17
	VMOVDQU32    128(R9), Z18
	VMOVDQU32    192(R9), Z19
	VMOVDQU32    256(R9), Z20
	VMOVDQU32    320(R9), Z21
	VMOVDQU32    384(R9), Z22
	VMOVDQU32    448(R9), Z23
	XORL         DX, DX
	START

next:
	LOAD_PLACES_WIDE
	VPSRLD    $5, Z0, Z2
	VMOVDQA32 Z2, Z3
	VMOVDQA32 Z2, Z4
	VMOVDQA32 Z2, Z5
	VPERMI2D  Z17, Z16, Z2
	VPERMI2D  Z19, Z18, Z3
	VPERMI2D  Z21, Z20, Z4
	VPERMI2D  Z23, Z22, Z5
	VPTESTMD  Z13, Z0, K2
	VPTESTMD  Z12, Z0, K3
	VMOVDQA32 Z3, K2, Z2
	VMOVDQA32 Z5, K2, Z4
	VMOVDQA32 Z4, K3, Z2
	KEEP
	AGAIN

done:
	MOVQ AX, done+88(FP)
	MOVQ DX, kept+96(FP)
	VZEROUPPER
	RET

// func keepWide(dst, rows, at []uint32, set *uint32, size int) (done, kept int)
TEXT ·keepWide(SB), NOSPLIT, $0-104
	MOVQ         dst_base+0(FP), DI
	MOVQ         rows_base+24(FP), SI
	MOVQ         rows_len+32(FP), CX
	MOVQ         at_base+48(FP), BX
	MOVQ         set+72(FP), R9
	MOVQ         size+80(FP), R10
	VPBROADCASTD R10, Z15
	SHRQ         $5, R10
	SUBQ         $16, R10
	MOVL         $1, DX
	VPBROADCASTD DX, Z14
	VPSLLD       $4, Z14, Z13
	XORL         DX, DX
	START

next:
	LOAD_PLACES_WIDE
	VPSRLD $5, Z0, Z3

	// Places that rise slowly find their words in one register.
	MOVL         (BX)(AX*4), R8
	SHRL         $5, R8
	CMPQ         R8, R10
	JGT          apart
	VPBROADCASTD R8, Z2
	VPSUBD       Z2, Z3, Z2
	VPCMPUD      $5, Z13, Z2, K1
	KORTESTW     K1, K1
	JNZ          apart
	VPERMD       (R9)(R8*4), Z2, Z2
	KEEP
	AGAIN
	JMP          done

apart:
	KXNORW     K1, K1, K1
	VPXORD     Z2, Z2, Z2
	VPGATHERDD (R9)(Z3*4), K1, Z2
	KEEP
	AGAIN

done:
	MOVQ AX, done+88(FP)
	MOVQ DX, kept+96(FP)
	VZEROUPPER
	RET

// Each key has a register for itself, one for the upper halves, and one for the whole values.
#define BEGIN_SUM(k, key, upper, whole) VPBROADCASTD (4*k)(DX), key; VPXORQ upper, upper, upper; VPXORQ whole, whole, whole
#define ADD_TO_SUM(k, key, upper, whole) \
	VPCMPEQD Z0, key, K1; KSHIFTRW $8, K1, K2;                \
	VPADDQ Z1, whole, K1, whole; VPADDQ Z3, upper, K1, upper; \
	VPADDQ Z2, whole, K2, whole; VPADDQ Z4, upper, K2, upper
#define END_SUM(k, key, upper, whole) TOTAL_WIDE(VPADDQ, upper, R8); TOTAL_WIDE(VPADDQ, whole, R9); STORE_SUM(k)

// func sumByKeyWide(sums *[4]Sum, wanted *[4]uint32, keys []uint32, values []int64) int
TEXT ·sumByKeyWide(SB), NOSPLIT, $0-72
	MOVQ sums+0(FP), DI
	MOVQ wanted+8(FP), DX
	MOVQ keys_base+16(FP), BX
	MOVQ keys_len+24(FP), CX
	MOVQ values_base+40(FP), SI
	BEGIN_SUM(0, Z16, Z17, Z18)
	BEGIN_SUM(1, Z19, Z20, Z21)
	BEGIN_SUM(2, Z22, Z23, Z24)
	BEGIN_SUM(3, Z25, Z26, Z27)
	START

next:
	VMOVDQU32 (BX)(AX*4), Z0
	VMOVDQU64 (SI)(AX*8), Z1
	VMOVDQU64 64(SI)(AX*8), Z2
	VPSRAQ    $32, Z1, Z3
	VPSRAQ    $32, Z2, Z4
	ADD_TO_SUM(0, Z16, Z17, Z18)
	ADD_TO_SUM(1, Z19, Z20, Z21)
	ADD_TO_SUM(2, Z22, Z23, Z24)
	ADD_TO_SUM(3, Z25, Z26, Z27)
	AGAIN

done:
	END_SUM(0, Z16, Z17, Z18)
	END_SUM(1, Z19, Z20, Z21)
	END_SUM(2, Z22, Z23, Z24)
	END_SUM(3, Z25, Z26, Z27)
	MOVQ AX, ret+64(FP)
	VZEROUPPER
	RET

// This one goes down from the end, eight at a time.
// func spreadWide(values []int64, n int, gaps []bool) (left, unmoved int)
TEXT ·spreadWide(SB), NOSPLIT, $0-72
	MOVQ values_base+0(FP), DI
	MOVQ n+24(FP), DX
	MOVQ gaps_base+32(FP), SI
	MOVQ gaps_len+40(FP), CX

next:
	MOVQ        CX, AX
	SUBQ        $8, AX
	JLT         done
	VMOVQ       (SI)(AX*1), X0
	VPTESTNMB   X0, X0, K1
	KMOVW       K1, R8
	MOVBLZX     R8, R8
	POPCNTL     R8, R8
	MOVQ        DX, BX
	SUBQ        R8, BX
	CMPQ        BX, AX // as only a wrong n would have it
	JA          done
	VMOVDQU64   (DI)(BX*8), Z0
	VPEXPANDQ.Z Z0, K1, Z0
	VMOVDQU64   Z0, (DI)(AX*8)
	MOVQ        AX, CX
	MOVQ        BX, DX
	JMP         next

done:
	MOVQ CX, left+56(FP)
	MOVQ DX, unmoved+64(FP)
	VZEROUPPER
	RET
