//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

#define FORM R10
#define FROM R11
#define NOW_READ R12
#define NOW_WRITTEN R13
#define UNPACK16(i) \
	VPERMB (FROM), Z1, Z0; VPSRLVD Z2, Z0, Z0; VPANDD Z3, Z0, Z0; \
	VMOVDQU32 Z0, (4*i)(DI)(AX*4); ADDQ runForm_stride(FORM), FROM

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
	IMULQ   runForm_each(FORM), NOW_READ
	ADDQ    runForm_fixed(FORM), NOW_READ
	LEAQ    1(BX)(NOW_READ*1), NOW_READ
	ADDQ    AX, NOW_WRITTEN
	CMPQ    NOW_READ, DX
	JGT     done
	CMPQ    NOW_WRITTEN, CX
	JGT     done

	VMOVDQU32 runForm_bytes(FORM), Z1
	VMOVDQU32 runForm_shifts(FORM), Z2
	VMOVDQU32 runForm_masks(FORM), Z3

next:
	UNPACK16(0)
	UNPACK16(16)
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
