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

// func orZeros(dst []bool, numbers []int64) int
TEXT ·orZeros(SB), NOSPLIT, $0-56
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         numbers_base+24(FP), SI
	MOVL         $1, DX
	VPBROADCASTB DX, X14
	VPXORQ       Z2, Z2, Z2
	START

next:
	VPCMPEQQ (SI)(AX*8), Z2, K1
	VPCMPEQQ 64(SI)(AX*8), Z2, K2
	KUNPCKBW K1, K2, K1
	VMOVDQU8 X14, K1, (DI)(AX*1)
	AGAIN

done:
	MOVQ AX, ret+48(FP)
	VZEROUPPER
	RET

// func zeroWhere(dst, src []uint32, flags []bool) int
TEXT ·zeroWhere(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	MOVQ flags_base+48(FP), BX
	START

next:
	VMOVDQU     (BX)(AX*1), X0
	VPTESTNMB   X0, X0, K1
	VMOVDQU32.Z (SI)(AX*4), K1, Z0
	VMOVDQU32   Z0, (DI)(AX*4)
	AGAIN

done:
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// func below(flags []bool, levels []int32, limit int) (done, n int)
TEXT ·below(SB), NOSPLIT, $0-72
	MOVQ         flags_base+0(FP), DI
	MOVQ         levels_base+24(FP), SI
	MOVQ         levels_len+32(FP), CX
	MOVQ         limit+48(FP), DX
	VPBROADCASTD DX, Z15
	MOVL         $1, DX
	VPBROADCASTB DX, X14
	XORL         DX, DX
	START

next:
	VPCMPGTD   (SI)(AX*4), Z15, K1
	VMOVDQU8.Z X14, K1, X0
	VMOVDQU    X0, (DI)(AX*1)
	COUNT_K1
	AGAIN

done:
	MOVQ AX, done+56(FP)
	MOVQ DX, n+64(FP)
	VZEROUPPER
	RET

// This one goes down from the end, eight at a time.
// func spread(values []int64, n int, gaps []bool) (left, unmoved int)
TEXT ·spread(SB), NOSPLIT, $0-72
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
