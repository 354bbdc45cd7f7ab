//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func findWords(offsets []uint16, seen *lastSeen, src []byte, at int, upper uint64)
TEXT ·findWords(SB), NOSPLIT, $0-72
	MOVQ offsets_base+0(FP), DI
	MOVQ offsets_len+8(FP), BX
	MOVQ seen+24(FP), R8
	MOVQ src_base+32(FP), SI
	MOVQ at+56(FP), CX
	MOVQ upper+64(FP), R9
	MOVQ $0x9e3779b97f4a7c15, R10 // multiplier
	MOVL $const_word, R11
	LEAQ (DI)(BX*2), DI
	NOTQ R9
	NEGQ BX                       // counts up to 0

	PCALIGN $32
next:
	ANDNQ   (SI)(CX*1), R9, AX
	IMULQ   R10, AX
	SHRQ    $(64-13), AX
	MOVL    CX, DX
	SUBW    (R8)(AX*2), DX
	CMOVLEQ R11, DX
	MOVW    CX, (R8)(AX*2)
	MOVW    DX, (DI)(BX*2)
	ADDQ    $const_word, CX
	INCQ    BX
	JNZ     next
	RET

// func putWords(dst, src []byte, at int, offsets []uint16, forms *[18]wordForm) int
TEXT ·putWords(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	ADDQ at+48(FP), SI
	MOVQ offsets_base+56(FP), R8
	MOVQ offsets_len+64(FP), BX
	MOVQ forms+80(FP), R9
	LEAQ (R8)(BX*2), R8
	NEGQ BX                      // counts up to 0

	PCALIGN $32
next:
	// AX is the word, DX its offset and CX the number of its form.
	MOVWLZX (R8)(BX*2), DX
	MOVQ    (SI), AX
	MOVQ    SI, CX
	SUBQ    DX, CX
	MOVQ    (CX), CX
	XORQ    AX, CX
	LZCNTQ  CX, CX
	SHRL    $3, CX
	CMPL    DX, $const_far
	ADCL    CX, CX

	MOVBLZX wordForm_literalTag(R9)(CX*8), R10
	MOVB    R10, (DI)
	MOVQ    AX, 1(DI)

	RORXL   $3, DX, AX
	SHLL    $8, DX
	ANDL    wordForm_highBits(R9)(CX*8), AX
	ORB     wordForm_copyTag(R9)(CX*8), AX
	ORL     DX, AX
	MOVBLZX wordForm_copyAt(R9)(CX*8), R10
	MOVL    AX, (DI)(R10*1)

	MOVBLZX wordForm_size(R9)(CX*8), R10
	ADDQ    R10, DI
	ADDQ    $const_word, SI
	INCQ    BX
	JNZ     next

	SUBQ dst_base+0(FP), DI
	MOVQ DI, ret+88(FP)
	RET
