//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

// func or(dst, src []bool) int
TEXT ·or(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	START

next:
	VMOVDQU (SI)(AX*1), X0
	VPOR    (DI)(AX*1), X0, X0
	VMOVDQU X0, (DI)(AX*1)
	AGAIN

done:
	MOVQ AX, ret+48(FP)
	RET

// FLAGS turns the sixteen outcomes in Y0 and Y1 into bytes of 0 or -1 in X0.
#define FLAGS VPACKSSDW Y1, Y0, Y0; IN_ORDER(Y0); VEXTRACTI128 $1, Y0, X1; VPACKSSWB X1, X0, X0

#define ZEROS8(i, y) VPCMPEQQ (8*i)(SI)(AX*8), Y15, Y2; VPCMPEQQ (8*i+32)(SI)(AX*8), Y15, Y3; LOWS(Y2, Y3, y); IN_ORDER(y)

// func orZeros(dst []bool, numbers []int64) int
TEXT ·orZeros(SB), NOSPLIT, $0-56
	MOVQ  dst_base+0(FP), DI
	MOVQ  dst_len+8(FP), CX
	MOVQ  numbers_base+24(FP), SI
	VPXOR Y15, Y15, Y15
	START

next:
	ZEROS8(0, Y0)
	ZEROS8(8, Y1)
	FLAGS
	VPABSB  X0, X0
	VPOR    (DI)(AX*1), X0, X0
	VMOVDQU X0, (DI)(AX*1)
	AGAIN

done:
	MOVQ AX, ret+48(FP)
	VZEROUPPER
	RET

#define ZERO8(i) VPMOVZXBD i(BX)(AX*1), Y0; VPCMPEQD Y15, Y0, Y0; VPAND (4*i)(SI)(AX*4), Y0, Y0; VMOVDQU Y0, (4*i)(DI)(AX*4)

// func zeroWhere(dst, src []uint32, flags []bool) int
TEXT ·zeroWhere(SB), NOSPLIT, $0-80
	MOVQ  dst_base+0(FP), DI
	MOVQ  src_base+24(FP), SI
	MOVQ  src_len+32(FP), CX
	MOVQ  flags_base+48(FP), BX
	VPXOR Y15, Y15, Y15
	START

next:
	ZERO8(0)
	ZERO8(8)
	AGAIN

done:
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// func below(flags []bool, levels []int32, limit int) (done, n int)
TEXT ·below(SB), NOSPLIT, $0-72
	MOVQ flags_base+0(FP), DI
	MOVQ levels_base+24(FP), SI
	MOVQ levels_len+32(FP), CX
	MOVQ limit+48(FP), DX
	SPLAT(DX, X15, Y15)
	XORL DX, DX
	START

next:
	VPCMPGTD  (SI)(AX*4), Y15, Y0
	VPCMPGTD  32(SI)(AX*4), Y15, Y1
	FLAGS
	VPMOVMSKB X0, R8
	POPCNTL   R8, R8
	ADDQ      R8, DX
	VPABSB    X0, X0
	VMOVDQU   X0, (DI)(AX*1)
	AGAIN

done:
	MOVQ AX, done+56(FP)
	MOVQ DX, n+64(FP)
	VZEROUPPER
	RET
