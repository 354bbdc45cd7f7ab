//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func putIntsAssembly(data []byte, bounds []uint32, numbers []int64, flip int64) (done int)
TEXT ·putIntsAssembly(SB), NOSPLIT, $0-88
	MOVQ data_base+0(FP), DI
	MOVQ data_len+8(FP), R8
	SUBQ $const_IntBytes, R8
	MOVQ bounds_base+24(FP), BX
	MOVQ numbers_base+48(FP), SI
	MOVQ numbers_len+56(FP), R9
	MOVQ flip+72(FP), R10
	XORL DX, DX
	JMP  more

next:
	// AX is the number, R12 its sign, and CX the bits of its leading bytes that need no writing.
	MOVL   4(BX)(DX*8), R11
	CMPQ   R11, R8
	JG     done
	MOVQ   (SI)(DX*8), AX
	XORQ   R10, AX
	MOVQ   AX, R12
	SARQ   $63, R12
	MOVQ   AX, CX
	XORQ   R12, CX
	LZCNTQ CX, CX
	ANDL   $0x78, CX
	ROLQ   CX, AX
	BSWAPQ AX
	MOVQ   AX, 1(DI)(R11*1)
	SHRL   $3, CX
	MOVL   $0x88, AX
	SUBL   CX, AX
	XORL   AX, R12
	MOVB   R12, (DI)(R11*1)
	LEAL   -0x7f(R11)(AX*1), R11
	MOVL   R11, 4(BX)(DX*8)
	INCQ   DX

more:
	CMPQ DX, R9
	JL   next

done:
	MOVQ DX, done+80(FP)
	RET

// func getIntsAssembly(dst []int64, stride int, data []byte, places []uint32, flip int64) (done int)
TEXT ·getIntsAssembly(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ stride+24(FP), R13
	MOVQ data_base+32(FP), SI
	MOVQ data_len+40(FP), R8
	SUBQ $const_IntBytes, R8
	MOVQ places_base+56(FP), BX
	MOVQ places_len+64(FP), R9
	MOVQ flip+80(FP), R10
	LEAQ ·intForms(SB), R14
	XORL DX, DX
	JMP  more

next:
	MOVL    (BX)(DX*4), R11
	CMPQ    R11, R8
	JG      done
	MOVBLZX (SI)(R11*1), R12
	IMUL3L  $intForm__size, R12, R12
	CMPB    intForm_null(R14)(R12*1), $0
	JNE     done
	MOVQ    1(SI)(R11*1), AX
	BSWAPQ  AX
	MOVL    intForm_bits(R14)(R12*1), CX
	ROLQ    CX, AX
	ANDQ    intForm_mask(R14)(R12*1), AX
	ORQ     intForm_fill(R14)(R12*1), AX
	XORQ    R10, AX
	MOVQ    AX, (DI)
	LEAQ    (DI)(R13*8), DI
	ADDL    intForm_size(R14)(R12*1), R11
	MOVL    R11, (BX)(DX*4)
	INCQ    DX

more:
	CMPQ DX, R9
	JL   next

done:
	MOVQ DX, done+88(FP)
	RET
