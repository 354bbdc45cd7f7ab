//go:build !purego

#include "textflag.h"
#include "loops_amd64.h"

// Z2 has the least numbers so far, and Z3 the greatest.
#define STRETCHING(broadcast, size) \
	MOVQ ends+0(FP), DI; MOVQ values_base+8(FP), SI; MOVQ values_len+16(FP), CX; \
	broadcast (DI), Z2; broadcast size(DI), Z3

#define LOAD_PAIR VMOVDQU64 (SI)(AX*8), Z0; VMOVDQU64 64(SI)(AX*8), Z1
#define TAKE_PAIR(min, max) min Z0, Z1, Z4; max Z0, Z1, Z5; min Z4, Z2, Z2; max Z5, Z3, Z3

// func stretch32(ends *[2]int32, values []int32) int
TEXT ·stretch32(SB), NOSPLIT, $0-40
	STRETCHING(VPBROADCASTD, 4)
	START

next:
	VMOVDQU32 (SI)(AX*4), Z0
	VPMINSD   Z0, Z2, Z2
	VPMAXSD   Z0, Z3, Z3
	AGAIN

done:
	// Each odd number meets its even neighbour, which is all that is stored.
	VPSRLQ  $32, Z2, Z0
	VPSRLQ  $32, Z3, Z1
	VPMINSD Z0, Z2, Z2
	VPMAXSD Z1, Z3, Z3
	TOTAL(VPMINSD, Z2, R8)
	TOTAL(VPMAXSD, Z3, R9)
	MOVL    R8, (DI)
	MOVL    R9, 4(DI)
	MOVQ    AX, ret+32(FP)
	VZEROUPPER
	RET

// func stretch64(ends *[2]int64, values []int64) int
TEXT ·stretch64(SB), NOSPLIT, $0-40
	STRETCHING(VPBROADCASTQ, 8)
	START

next:
	LOAD_PAIR
	TAKE_PAIR(VPMINSQ, VPMAXSQ)
	AGAIN

done:
	TOTAL(VPMINSQ, Z2, (DI))
	TOTAL(VPMAXSQ, Z3, 8(DI))
	MOVQ AX, ret+32(FP)
	VZEROUPPER
	RET

// func stretchFloats(ends *[2]float64, values []float64) int
TEXT ·stretchFloats(SB), NOSPLIT, $0-40
	STRETCHING(VPBROADCASTQ, 8)
	START

next:
	LOAD_PAIR
	VCMPPD   $3, Z0, Z1, K1 // a NaN is left to the loop in Go
	KORTESTW K1, K1
	JNZ      done
	TAKE_PAIR(VMINPD, VMAXPD)
	AGAIN

done:
	TOTAL(VMINPD, Z2, (DI))
	TOTAL(VMAXPD, Z3, 8(DI))
	MOVQ AX, ret+32(FP)
	VZEROUPPER
	RET
