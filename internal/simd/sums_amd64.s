//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

// Each key has a register for itself, one for the upper halves, and one for the whole values,
// whose sum wraps around. The lower halves are the difference.
#define BEGIN_SUM(k, key, upper, whole) VPBROADCASTD (4*k)(DX), key; VPXORQ upper, upper, upper; VPXORQ whole, whole, whole
#define ADD_TO_SUM(k, key, upper, whole) \
	VPCMPEQD Z0, key, K1; KSHIFTRW $8, K1, K2;                \
	VPADDQ Z1, whole, K1, whole; VPADDQ Z3, upper, K1, upper; \
	VPADDQ Z2, whole, K2, whole; VPADDQ Z4, upper, K2, upper
#define END_SUM(k, key, upper, whole) \
	TOTAL(VPADDQ, upper, R8); TOTAL(VPADDQ, whole, R9); MOVQ R8, (k*Sum__size+Sum_Upper)(DI); \
	SHLQ $32, R8; SUBQ R8, R9; MOVQ R9, (k*Sum__size+Sum_Lower)(DI)
#define SUMMING \
	MOVQ sums+0(FP), DI; \
	MOVQ wanted+8(FP), DX; \
	MOVQ keys_base+16(FP), BX; \
	MOVQ keys_len+24(FP), CX; \
	MOVQ values_base+40(FP), SI; \
	BEGIN_SUM(0, Z16, Z17, Z18); \
	BEGIN_SUM(1, Z19, Z20, Z21); \
	BEGIN_SUM(2, Z22, Z23, Z24); \
	BEGIN_SUM(3, Z25, Z26, Z27)

// func sumByKey(sums *[4]Sum, wanted *[4]uint32, keys []uint32, values []int64) int
TEXT ·sumByKey(SB), NOSPLIT, $0-72
	SUMMING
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

// Here each key has two sums, so that no addition waits for the one before.
#define ADD_TO_FLOATS(key, first, second) VPCMPEQD Z0, key, K1; KSHIFTRW $8, K1, K2; VADDPD Z1, first, K1, first; VADDPD Z2, second, K2, second
#define END_FLOATS(k, first, second) VADDPD first, second, Z2; TOTAL(VADDPD, Z2, (8*k)(DI))

// func sumFloatsByKey(sums *[4]float64, wanted *[4]uint32, keys []uint32, values []float64) int
TEXT ·sumFloatsByKey(SB), NOSPLIT, $0-72
	SUMMING
	START

next:
	VMOVDQU32 (BX)(AX*4), Z0
	VMOVDQU64 (SI)(AX*8), Z1
	VMOVDQU64 64(SI)(AX*8), Z2
	ADD_TO_FLOATS(Z16, Z17, Z18)
	ADD_TO_FLOATS(Z19, Z20, Z21)
	ADD_TO_FLOATS(Z22, Z23, Z24)
	ADD_TO_FLOATS(Z25, Z26, Z27)
	AGAIN

done:
	END_FLOATS(0, Z17, Z18)
	END_FLOATS(1, Z20, Z21)
	END_FLOATS(2, Z23, Z24)
	END_FLOATS(3, Z26, Z27)
	MOVQ AX, ret+64(FP)
	VZEROUPPER
	RET

#define BEGIN_LEAST(k, first, second) VPBROADCASTQ (8*k)(DI), first; VMOVDQA64 first, second
#define LOWER(key, first, second) VPCMPEQD Z0, key, K1; KSHIFTRW $8, K1, K2; VPMINSQ Z1, first, K1, first; VPMINSQ Z2, second, K2, second
#define END_LEAST(k, first, second) VPMINSQ first, second, Z2; TOTAL(VPMINSQ, Z2, (8*k)(DI))

// func leastByKey(sums *[4]int64, wanted *[4]uint32, keys []uint32, values []int64, flip int64) int
TEXT ·leastByKey(SB), NOSPLIT, $0-80
	SUMMING
	VPBROADCASTQ flip+64(FP), Z3
	BEGIN_LEAST(0, Z17, Z18)
	BEGIN_LEAST(1, Z20, Z21)
	BEGIN_LEAST(2, Z23, Z24)
	BEGIN_LEAST(3, Z26, Z27)
	START

next:
	VMOVDQU32 (BX)(AX*4), Z0
	VPXORQ    (SI)(AX*8), Z3, Z1
	VPXORQ    64(SI)(AX*8), Z3, Z2
	LOWER(Z16, Z17, Z18)
	LOWER(Z19, Z20, Z21)
	LOWER(Z22, Z23, Z24)
	LOWER(Z25, Z26, Z27)
	AGAIN

done:
	END_LEAST(0, Z17, Z18)
	END_LEAST(1, Z20, Z21)
	END_LEAST(2, Z23, Z24)
	END_LEAST(3, Z26, Z27)
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// func count(keys []uint32, wanted uint64) (done, n int)
TEXT ·count(SB), NOSPLIT, $0-48
	MOVQ         keys_base+0(FP), SI
	MOVQ         keys_len+8(FP), CX
	MOVQ         wanted+24(FP), DX
	VPBROADCASTD DX, Z15
	XORL         DX, DX
	START

next:
	VPCMPEQD (SI)(AX*4), Z15, K1
	COUNT_K1
	AGAIN

done:
	MOVQ AX, done+32(FP)
	MOVQ DX, n+40(FP)
	VZEROUPPER
	RET
