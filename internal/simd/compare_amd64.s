//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

// WANTS fills a mask with one bit of DX.
#define WANTS(bit, k) BTL $bit, DX; SBBL R8, R8; KMOVW R8, k

// COMPARE sets k for sixteen values, by a predicate that means the same to both instructions.
#define COMPARE(compare, predicate, k) compare $predicate, Z15, Z2, k; compare $predicate, Z15, Z3, K3; KUNPCKBW k, K3, k

// SELECT starts from what is wanted of greater values. It turns that over for those that
// are at most the limit by K6, and again for those that are less by K5.
#define SELECT(compare) \
	MOVQ dst_base+0(FP), DI;          \
	MOVQ rows_base+24(FP), SI;        \
	MOVQ rows_len+32(FP), CX;         \
	MOVQ values_base+48(FP), BX;      \
	VPBROADCASTQ limit+72(FP), Z15;   \
	MOVQ wanted+80(FP), DX;           \
	WANTS(0, K5);                     \
	WANTS(1, K6);                     \
	WANTS(2, K7);                     \
	KXORW K6, K5, K5;                 \
	KXORW K7, K6, K6;                 \
	XORL DX, DX;                      \
	START;                            \
next:                                 \
	VMOVDQU64 (BX)(AX*8), Z2;         \
	VMOVDQU64 64(BX)(AX*8), Z3;       \
	COMPARE(compare, 1, K1);          \
	COMPARE(compare, 2, K2);          \
	KANDW K5, K1, K1;                 \
	KANDW K6, K2, K2;                 \
	KXORW K2, K1, K1;                 \
	KXORW K7, K1, K1;                 \
	KEEP_K1;                          \
	AGAIN;                            \
done:                                 \
	VZEROUPPER

// func selectInts(dst, rows []uint32, values []int64, limit int64, wanted int) int
TEXT ·selectInts(SB), NOSPLIT, $0-96
	SELECT(VPCMPQ)
	MOVQ DX, ret+88(FP)
	RET

// func selectFloats(dst, rows []uint32, values []float64, limit float64, wanted int) int
TEXT ·selectFloats(SB), NOSPLIT, $0-96
	SELECT(VCMPPD)
	MOVQ DX, ret+88(FP)
	RET
