//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

#define FORM R10
#define FROM R11
#define NOW_READ R12
#define NOW_WRITTEN R13
#define HALF R14
#define STRIDE R15
#define UNPACK8(i) \
	VMOVDQU (FROM), X0; VINSERTI128 $1, (FROM)(HALF*1), Y0, Y0; VPSHUFB Y1, Y0, Y0; \
	VPSRLVD Y2, Y0, Y0; VPAND Y3, Y0, Y0; VMOVDQU Y0, (4*i)(DI)(AX*4); ADDQ STRIDE, FROM

// func decodeRuns(dst []int32, data []byte, forms *[2]runForm) (written, read int)
TEXT ·decodeRuns(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ data_base+24(FP), SI
	MOVQ data_len+32(FP), DX
	MOVQ forms+48(FP), R9
	SUBQ $32, CX  // the most that a run writes past its end
	SUBQ $192, DX // and more than it reads
	XORL AX, AX
	XORL BX, BX
	CMPQ DX, $0
	JLT  done

run:
	MOVBLZX (SI)(BX*1), R8
	TESTB   R8, R8
	JS      done
	LEAQ    runForm__size(R9), FORM
	LEAQ    1(SI)(BX*1), FROM
	MOVL    R8, NOW_READ
	SHRL    $1, NOW_READ
	LEAL    (NOW_READ*8), NOW_WRITTEN
	TESTL   $1, R8
	CMOVQEQ R9, FORM
	CMOVQEQ NOW_READ, NOW_WRITTEN
	IMULQ   runForm_stride(FORM), NOW_READ
	ADDQ    runForm_fixed(FORM), NOW_READ
	LEAQ    1(BX)(NOW_READ*1), NOW_READ
	ADDQ    AX, NOW_WRITTEN
	CMPQ    NOW_READ, DX
	JGT     done
	CMPQ    NOW_WRITTEN, CX
	JGT     done

	VMOVDQU runForm_bytes(FORM), Y1
	VMOVDQU runForm_shifts(FORM), Y2
	VMOVDQU runForm_masks(FORM), Y3
	MOVQ    runForm_half(FORM), HALF
	MOVQ    runForm_stride(FORM), STRIDE

next:
	UNPACK8(0)
	UNPACK8(8)
	UNPACK8(16)
	UNPACK8(24)
	ADDQ $32, AX
	CMPQ AX, NOW_WRITTEN
	JB   next
	MOVQ NOW_WRITTEN, AX
	MOVQ NOW_READ, BX
	JMP  run

done:
	MOVQ AX, written+56(FP)
	MOVQ BX, read+64(FP)
	VZEROUPPER
	RET
