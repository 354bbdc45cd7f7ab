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

// SAME_TEXTS sets k for those of eight texts that equal the wanted one, given their starts and lengths.
#define SAME_TEXTS(starts, lengths, k) \
	VPCMPEQD lengths, Y12, k; KMOVW k, K3; VPXORQ Z4, Z4, Z4; \
	VPGATHERDQ (R9)(starts*1), K3, Z4; VPANDQ Z4, Z11, Z4; VPCMPEQQ Z4, Z10, k, k

// func selectTexts(dst, rows []uint32, bounds [][2]uint32, data []byte, word, mask uint64, length, flip int) (done, kept int)
TEXT ·selectTexts(SB), NOSPLIT, $0-144
	MOVQ         dst_base+0(FP), DI
	MOVQ         rows_base+24(FP), SI
	MOVQ         rows_len+32(FP), CX
	MOVQ         bounds_base+48(FP), BX
	MOVQ         data_base+72(FP), R9
	MOVQ         data_len+80(FP), DX
	SUBQ         $8, DX
	VPBROADCASTD DX, Z13
	VPBROADCASTQ word+96(FP), Z10
	VPBROADCASTQ mask+104(FP), Z11
	MOVQ         length+112(FP), DX
	VPBROADCASTD DX, Y12
	MOVQ         flip+120(FP), DX
	KMOVW        DX, K4
	XORL         DX, DX
	START

next:
	VMOVDQU64    (BX)(AX*8), Z2
	VMOVDQU64    64(BX)(AX*8), Z3
	VPMOVQD      Z2, Y0
	VPMOVQD      Z3, Y5
	VINSERTI64X4 $1, Y5, Z0, Z1
	VPCMPUD      $6, Z13, Z1, K1
	KORTESTW     K1, K1
	JNZ          done
	VPSRLQ       $32, Z2, Z2
	VPSRLQ       $32, Z3, Z3
	VPMOVQD      Z2, Y2
	VPMOVQD      Z3, Y3
	VPSUBD       Y0, Y2, Y2
	VPSUBD       Y5, Y3, Y3
	SAME_TEXTS(Y0, Y2, K1)
	SAME_TEXTS(Y5, Y3, K2)
	KUNPCKBW     K1, K2, K1
	KXORW        K4, K1, K1
	KEEP_K1
	AGAIN

done:
	MOVQ AX, done+128(FP)
	MOVQ DX, kept+136(FP)
	VZEROUPPER
	RET

// Adding 0 turns -0 into 0. A negative float then has all bits but its sign inverted.
#define RANK(at) \
	VADDPD at(SI)(AX*8), Z2, Z0; VCMPPD $3, Z0, Z0, K1; VMOVAPD Z3, K1, Z0; \
	VPSRAQ $63, Z0, Z1; VPSRLQ $1, Z1, Z1; VPXORQ Z1, Z0, Z0; VMOVDQU64 Z0, at(DI)(AX*8)

// func rankFloats(dst []int64, floats []float64, nan float64) int
TEXT ·rankFloats(SB), NOSPLIT, $0-64
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         floats_base+24(FP), SI
	VBROADCASTSD nan+48(FP), Z3
	VPXORQ       Z2, Z2, Z2
	START

next:
	RANK(0)
	RANK(64)
	AGAIN

done:
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET
