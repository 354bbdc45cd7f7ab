//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

// Each of the four keys has a number k, a place on the stack, and two registers for its total.
#define EACH_KEY(step) step(0, Y4, Y5); step(1, Y6, Y7); step(2, Y8, Y9); step(3, Y10, Y11)
#define BEGIN_KEY(k, first, second) \
	VPBROADCASTD (4*k)(DX), Y0; VPSRLQ $32, Y0, Y0; VMOVDQU Y0, (32*k)(SP); VPXOR first, first, first; VPXOR second, second, second
#define SUMMING \
	MOVQ sums+0(FP), DI; MOVQ wanted+8(FP), DX; MOVQ keys_base+16(FP), BX; \
	MOVQ keys_len+24(FP), CX; MOVQ values_base+40(FP), SI; EACH_KEY(BEGIN_KEY)

// LOAD4 puts keys in Y0 and their values in Y1. MATCH then sets Y3 for the rows of one key.
#define LOAD4(i) VPMOVZXDQ (4*i)(BX)(AX*4), Y0; VMOVDQU (8*i)(SI)(AX*8), Y1
#define MATCH(k) VPCMPEQQ (32*k)(SP), Y0, Y3

// Multiplying an upper half by 1 extends its sign.
#define ADD_TO_SUM(k, upper, whole) MATCH(k); VPAND Y3, Y1, Y12; VPAND Y3, Y2, Y3; VPADDQ Y12, whole, whole; VPADDQ Y3, upper, upper
#define SUM4(i) LOAD4(i); VPSHUFD $0xf5, Y1, Y2; VPMULDQ Y15, Y2, Y2; EACH_KEY(ADD_TO_SUM)
#define END_SUM(k, upper, whole) TOTAL(ADD64, upper, R8); TOTAL(ADD64, whole, R9); STORE_SUM(k)

// func sumByKey(sums *[4]Sum, wanted *[4]uint32, keys []uint32, values []int64) int
TEXT ·sumByKey(SB), NOSPLIT, $128-72
	SUMMING
	MOVL $1, R8
	SPLAT(R8, X15, Y15)
	START

next:
	BY_FOURS(SUM4)
	AGAIN

done:
	EACH_KEY(END_SUM)
	MOVQ AX, ret+64(FP)
	VZEROUPPER
	RET

// A key's registers take turns, so that no addition waits for the one before.
#define ADD_FLOATS(a, b, y) VADDPD a, b, y
#define ADD_TO_FIRST(k, first, second) MATCH(k); VPAND Y3, Y1, Y3; VADDPD Y3, first, first
#define ADD_TO_SECOND(k, first, second) ADD_TO_FIRST(k, second, first)
#define FLOATS8(i) LOAD4(i); EACH_KEY(ADD_TO_FIRST); LOAD4((i+4)); EACH_KEY(ADD_TO_SECOND)
#define END_FLOATS(k, first, second) VADDPD first, second, Y2; TOTAL(ADD_FLOATS, Y2, (8*k)(DI))

// func sumFloatsByKey(sums *[4]float64, wanted *[4]uint32, keys []uint32, values []float64) int
TEXT ·sumFloatsByKey(SB), NOSPLIT, $128-72
	SUMMING
	START

next:
	FLOATS8(0)
	FLOATS8(8)
	AGAIN

done:
	EACH_KEY(END_FLOATS)
	MOVQ AX, ret+64(FP)
	VZEROUPPER
	RET

#define BEGIN_LEAST(k, least, unused) VPBROADCASTQ (8*k)(DI), least
#define LOWER(k, least, unused) MATCH(k); VPCMPGTQ Y1, least, Y2; VPAND Y2, Y3, Y3; VBLENDVPD Y3, Y1, least, least
#define LEAST4(i) LOAD4(i); VPXOR Y15, Y1, Y1; EACH_KEY(LOWER)
#define END_LEAST(k, least, unused) TOTAL(MIN64, least, (8*k)(DI))

// func leastByKey(sums *[4]int64, wanted *[4]uint32, keys []uint32, values []int64, flip int64) int
TEXT ·leastByKey(SB), NOSPLIT, $128-80
	SUMMING
	VPBROADCASTQ flip+64(FP), Y15
	EACH_KEY(BEGIN_LEAST)
	START

next:
	BY_FOURS(LEAST4)
	AGAIN

done:
	EACH_KEY(END_LEAST)
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// func count(keys []uint32, wanted uint64) (done, n int)
TEXT ·count(SB), NOSPLIT, $0-48
	MOVQ keys_base+0(FP), SI
	MOVQ keys_len+8(FP), CX
	MOVQ wanted+24(FP), DX
	SPLAT(DX, X15, Y15)
	XORL DX, DX
	START

next:
	VPCMPEQD  (SI)(AX*4), Y15, Y0
	VPCMPEQD  32(SI)(AX*4), Y15, Y1
	VPACKSSDW Y1, Y0, Y0
	VPMOVMSKB Y0, R8
	POPCNTL   R8, R8
	ADDQ      R8, DX
	AGAIN

done:
	SHRQ $1, DX // each key had two bits
	MOVQ AX, done+32(FP)
	MOVQ DX, n+40(FP)
	VZEROUPPER
	RET
