//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

// func gather32(dst, src, at []uint32) int
TEXT ·gather32(SB), NOSPLIT, $0-80
	GATHERING
	SPLAT(DX, X15, Y15)
	START

next:
	LOAD_PLACES
	MOVE16(MOVL, 4)
	AGAIN

done:
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// func gather64(dst, src []int64, at []uint32) int
TEXT ·gather64(SB), NOSPLIT, $0-80
	GATHERING
	SPLAT(DX, X15, Y15)
	START

next:
	LOAD_PLACES
	MOVE16(MOVQ, 8)
	AGAIN

done:
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// PICK8 takes eight values, at the distances in y from the one at first, out of two registers.
#define PICK8(i, first, y) \
	VPERMD (SI)(first*4), y, Y2; VPERMD 32(SI)(first*4), y, Y3; VPSLLD $28, y, y; \
	VBLENDVPS y, Y3, Y2, Y2; VMOVDQU Y2, (4*i)(DI)(AX*4)

// func pick32(dst, src, at []uint32) int
TEXT ·pick32(SB), NOSPLIT, $0-80
	GATHERING
	SPLAT(DX, X15, Y15)
	SUBQ $16, DX
	MOVL $-16, R8
	SPLAT(R8, X14, Y14)
	START

next:
	MOVL         (BX)(AX*4), R8
	MOVL         32(BX)(AX*4), R9
	VPBROADCASTD (BX)(AX*4), Y2
	VPBROADCASTD 32(BX)(AX*4), Y3
	VMOVDQU      (BX)(AX*4), Y0
	VMOVDQU      32(BX)(AX*4), Y1
	VPSUBD       Y2, Y0, Y0
	VPSUBD       Y3, Y1, Y1
	VPOR         Y0, Y1, Y2
	VPTEST       Y14, Y2
	JNZ          apart
	CMPQ         R8, DX
	JGT          apart
	CMPQ         R9, DX
	JGT          apart
	PICK8(0, R8, Y0)
	PICK8(8, R9, Y1)
	AGAIN
	JMP          done

apart:
	LOAD_PLACES
	MOVE16(MOVL, 4)
	AGAIN

done:
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// A distance that has a high half counts as the greatest short one.
#define PLACES8(i) \
	VPADDQ (8*i)(SI)(AX*8), Y14, Y0; VPADDQ (8*i+32)(SI)(AX*8), Y14, Y1; LOWS(Y0, Y1, Y2); HIGHS(Y0, Y1, Y3); \
	VPCMPEQD Y13, Y3, Y3; VPCMPEQD Y13, Y3, Y3; VPOR Y3, Y2, Y2; VPMINUD Y15, Y2, Y2; IN_ORDER(Y2); VMOVDQU Y2, (4*i)(DI)(AX*4)

// func places(dst []uint32, numbers []int64, least int64, beyond uint64) int
TEXT ·places(SB), NOSPLIT, $0-72
	MOVQ         dst_base+0(FP), DI
	MOVQ         numbers_base+24(FP), SI
	MOVQ         numbers_len+32(FP), CX
	MOVQ         beyond+56(FP), DX
	SPLAT(DX, X15, Y15)
	VPBROADCASTQ least+48(FP), Y14
	VPXOR        Y13, Y13, Y13
	VPSUBQ       Y14, Y13, Y14
	START

next:
	PLACES8(0)
	PLACES8(8)
	AGAIN

done:
	MOVQ AX, ret+64(FP)
	VZEROUPPER
	RET

#define WIDEN4(i) VPMOVZXDQ (4*i)(SI)(AX*4), Y0; VPADDQ Y15, Y0, Y0; VMOVDQU Y0, (8*i)(DI)(AX*8)

// func widen(dst []int64, offsets []uint32, base int64) int
TEXT ·widen(SB), NOSPLIT, $0-64
	MOVQ         dst_base+0(FP), DI
	MOVQ         offsets_base+24(FP), SI
	MOVQ         offsets_len+32(FP), CX
	VPBROADCASTQ base+48(FP), Y15
	START

next:
	BY_FOURS(WIDEN4)
	AGAIN

done:
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET

#define STARTS4(i) VPMULUDQ (8*i)(SI)(AX*8), Y15, Y0; VPADDQ (8*i)(DI)(AX*8), Y0, Y0; VMOVDQU Y0, (8*i)(DI)(AX*8)

// func addStarts(sums []int64, bounds []uint32, factor uint64) int
TEXT ·addStarts(SB), NOSPLIT, $0-64
	MOVQ         sums_base+0(FP), DI
	MOVQ         sums_len+8(FP), CX
	MOVQ         bounds_base+24(FP), SI
	VPBROADCASTQ factor+48(FP), Y15
	START

next:
	BY_FOURS(STARTS4)
	AGAIN

done:
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET

#define LENGTHS4(at, sum) VMOVDQU at(SI)(AX*4), Y0; VPSLLQ $32, Y0, Y1; VPSUBD Y1, Y0, Y0; VPSRLQ $32, Y0, Y0; VPADDQ Y0, sum, sum

// func totalLength(bounds []uint32) (done, total int)
TEXT ·totalLength(SB), NOSPLIT, $0-40
	MOVQ  bounds_base+0(FP), SI
	MOVQ  bounds_len+8(FP), CX
	VPXOR Y2, Y2, Y2
	VPXOR Y3, Y3, Y3
	START

next:
	LENGTHS4(0, Y2)
	LENGTHS4(32, Y3)
	AGAIN

done:
	VPADDQ Y3, Y2, Y2
	TOTAL(ADD64, Y2, DX)
	MOVQ   AX, done+24(FP)
	MOVQ   DX, total+32(FP)
	VZEROUPPER
	RET
