//go:build !purego

#include "textflag.h"
#include "loops_amd64.h"

#define MIN32(a, b, y) VPMINSD a, b, y
#define MAX32(a, b, y) VPMAXSD a, b, y
#define MAX64(a, b, y) VPCMPGTQ b, a, Y14; VBLENDVPD Y14, a, b, y
#define MIN_FLOAT(a, b, y) VMINPD a, b, y
#define MAX_FLOAT(a, b, y) VMAXPD a, b, y

// Y2 has the least numbers so far, and Y3 the greatest.
#define STRETCHING(broadcast, size) \
	MOVQ ends+0(FP), DI; MOVQ values_base+8(FP), SI; MOVQ values_len+16(FP), CX; \
	broadcast (DI), Y2; broadcast size(DI), Y3

#define LOAD_PAIR(at, size) VMOVDQU at(SI)(AX*size), Y0; VMOVDQU (at+32)(SI)(AX*size), Y1
#define TAKE_PAIR(min, max) min(Y0, Y1, Y4); max(Y0, Y1, Y5); min(Y4, Y2, Y2); max(Y5, Y3, Y3)

// func stretch32(ends *[2]int32, values []int32) int
TEXT ·stretch32(SB), NOSPLIT, $0-40
	STRETCHING(VPBROADCASTD, 4)
	START

next:
	LOAD_PAIR(0, 4)
	TAKE_PAIR(MIN32, MAX32)
	AGAIN

done:
	// Each odd number meets its even neighbour, which is all that is stored.
	VPSRLQ  $32, Y2, Y0
	VPSRLQ  $32, Y3, Y1
	VPMINSD Y0, Y2, Y2
	VPMAXSD Y1, Y3, Y3
	TOTAL(MIN32, Y2, R8)
	TOTAL(MAX32, Y3, R9)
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
	LOAD_PAIR(0, 8)
	TAKE_PAIR(MIN64, MAX64)
	LOAD_PAIR(64, 8)
	TAKE_PAIR(MIN64, MAX64)
	AGAIN

done:
	TOTAL(MIN64, Y2, (DI))
	TOTAL(MAX64, Y3, 8(DI))
	MOVQ AX, ret+32(FP)
	VZEROUPPER
	RET

// A NaN is left to the loop in Go.
#define TAKE_FLOATS(at) LOAD_PAIR(at, 8); VCMPPD $3, Y0, Y1, Y4; VTESTPD Y4, Y4; JNZ done; TAKE_PAIR(MIN_FLOAT, MAX_FLOAT)

// func stretchFloats(ends *[2]float64, values []float64) int
TEXT ·stretchFloats(SB), NOSPLIT, $0-40
	STRETCHING(VPBROADCASTQ, 8)
	START

next:
	TAKE_FLOATS(0)
	TAKE_FLOATS(64)
	AGAIN

done:
	TOTAL(MIN_FLOAT, Y2, (DI))
	TOTAL(MAX_FLOAT, Y3, 8(DI))
	MOVQ AX, ret+32(FP)
	VZEROUPPER
	RET
