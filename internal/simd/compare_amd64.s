//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

// WANTS fills a register with one bit of R9.
#define WANTS(bit, x, y) BTL $bit, R9; SBBL R8, R8; SPLAT(R8, x, y)

// These compare the values in y with the limit. NaN is above it.
#define ORDER_INTS(y, below, above) VPCMPGTQ y, Y15, below; VPCMPGTQ Y15, y, above
#define ORDER_FLOATS(y, below, above) VCMPPD $1, Y15, y, below; VCMPPD $6, Y15, y, above

// SELECT8 starts from what is wanted of equal values, in Y13. It turns that over for
// lesser ones by Y12, and for greater ones by Y14.
#define SELECT8(order, i) \
	VMOVDQU (8*i)(BX)(AX*8), Y0; VMOVDQU (8*i+32)(BX)(AX*8), Y1; order(Y0, Y2, Y0); order(Y1, Y3, Y1); \
	LOWS(Y2, Y3, Y2); LOWS(Y0, Y1, Y0); VPAND Y12, Y2, Y2; VPAND Y14, Y0, Y0;                          \
	VPOR Y2, Y0, Y0; VPXOR Y13, Y0, Y0; IN_ORDER(Y0); VMOVMSKPS Y0, R8; KEEP8(i)

#define SELECT(order) \
	KEEPING;                        \
	MOVQ values_base+48(FP), BX;    \
	VPBROADCASTQ limit+72(FP), Y15; \
	MOVQ wanted+80(FP), R9;         \
	WANTS(0, X12, Y12);             \
	WANTS(1, X13, Y13);             \
	WANTS(2, X14, Y14);             \
	VPXOR Y13, Y12, Y12;            \
	VPXOR Y13, Y14, Y14;            \
	START;                          \
next:                               \
	SELECT8(order, 0);              \
	SELECT8(order, 8);              \
	AGAIN;                          \
done:                               \
	VZEROUPPER

// func selectInts(dst, rows []uint32, values []int64, limit int64, wanted int) int
TEXT ·selectInts(SB), NOSPLIT, $0-96
	SELECT(ORDER_INTS)
	MOVQ DX, ret+88(FP)
	RET

// func selectFloats(dst, rows []uint32, values []float64, limit float64, wanted int) int
TEXT ·selectFloats(SB), NOSPLIT, $0-96
	SELECT(ORDER_FLOATS)
	MOVQ DX, ret+88(FP)
	RET

// SAME_WORDS sets y for those of four texts that start with the wanted word.
#define LOAD_TEXT(i, y) MOVL (8*(i))(BX)(AX*8), R8; VPBROADCASTQ (R9)(R8*1), y
#define SAME_WORDS(i, y) \
	LOAD_TEXT(i, y); LOAD_TEXT(i+1, Y1); LOAD_TEXT(i+2, Y2); LOAD_TEXT(i+3, Y3);   \
	VPBLENDD $0x0c, Y1, y, y; VPBLENDD $0xc0, Y3, Y2, Y2; VPBLENDD $0xf0, Y2, y, y; \
	VPAND Y11, y, y; VPCMPEQQ Y10, y, y

// MEASURE8 gives the starts of eight texts, and which have the wanted length.
#define MEASURE8(i, starts, fit) \
	VMOVDQU (8*i)(BX)(AX*8), Y2; VMOVDQU (8*i+32)(BX)(AX*8), Y3; LOWS(Y2, Y3, starts); HIGHS(Y2, Y3, fit); \
	VPSUBD starts, fit, fit; VPCMPEQD Y12, fit, fit

#define SAME_TEXTS(i, fit) \
	SAME_WORDS(i, Y4); SAME_WORDS(i+4, Y5); LOWS(Y4, Y5, Y0); VPAND fit, Y0, Y0; \
	IN_ORDER(Y0); VMOVMSKPS Y0, R8; XORB R10, R8; KEEP8(i)

// func selectTexts(dst, rows []uint32, bounds [][2]uint32, data []byte, word, mask uint64, length, flip int) (done, kept int)
TEXT ·selectTexts(SB), NOSPLIT, $0-144
	KEEPING
	MOVQ         bounds_base+48(FP), BX
	MOVQ         data_base+72(FP), R9
	MOVQ         data_len+80(FP), R8
	SUBQ         $7, R8
	SPLAT(R8, X15, Y15)
	VPBROADCASTQ word+96(FP), Y10
	VPBROADCASTQ mask+104(FP), Y11
	MOVQ         length+112(FP), R8
	SPLAT(R8, X12, Y12)
	MOVQ         flip+120(FP), R10
	START

next:
	MEASURE8(0, Y0, Y6)
	MEASURE8(8, Y1, Y7)
	CHECK_PLACES
	SAME_TEXTS(0, Y6)
	SAME_TEXTS(8, Y7)
	AGAIN

done:
	MOVQ AX, done+128(FP)
	MOVQ DX, kept+136(FP)
	VZEROUPPER
	RET

// Adding 0 turns -0 into 0. A negative float then has all bits but its sign inverted.
#define RANK4(i) \
	VADDPD (8*i)(SI)(AX*8), Y2, Y0; VCMPPD $3, Y0, Y0, Y1; VBLENDVPD Y1, Y3, Y0, Y0; \
	VPCMPGTQ Y0, Y2, Y1; VPSRLQ $1, Y1, Y1; VPXOR Y1, Y0, Y0; VMOVDQU Y0, (8*i)(DI)(AX*8)

// func rankFloats(dst []int64, floats []float64, nan float64) int
TEXT ·rankFloats(SB), NOSPLIT, $0-64
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         floats_base+24(FP), SI
	VBROADCASTSD nan+48(FP), Y3
	VPXOR        Y2, Y2, Y2
	START

next:
	BY_FOURS(RANK4)
	AGAIN

done:
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET
