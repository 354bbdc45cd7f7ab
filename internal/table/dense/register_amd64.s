//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The 16 bytes that start n before the middle keep n bytes.
DATA masks<>+0(SB)/8, $-1
DATA masks<>+8(SB)/8, $-1
GLOBL masks<>(SB), RODATA|NOPTR, $32

// func knownTexts(numbers []int64, first int, data []byte, bounds []uint32, slots []piece, shift uint) int
TEXT ·knownTexts(SB), NOSPLIT, $0-120
	MOVQ numbers_base+0(FP), DI
	MOVQ first+24(FP), DX
	MOVQ data_base+32(FP), SI
	MOVQ data_len+40(FP), R12
	SUBQ $const_pieceBytes, R12
	MOVQ bounds_base+56(FP), BX
	MOVQ slots_base+80(FP), R13
	MOVQ shift+104(FP), CX
	LEAQ masks<>+16(SB), R14
	MOVQ $const_multiplier, R15
	JMP  more

next:
	// R9 and R10 are the text's words, R8 its length less than zero, and R11 the context.
	MOVL (BX)(DX*8), R8
	MOVL 4(BX)(DX*8), AX
	CMPQ R8, R12
	JG   done
	MOVQ (SI)(R8*1), R9
	MOVQ 8(SI)(R8*1), R10
	SUBQ AX, R8
	CMPQ R8, $-const_pieceBytes
	JL   done
	ANDQ (R14)(R8*1), R9
	ANDQ 8(R14)(R8*1), R10
	MOVL (DI)(DX*8), R11
	SHLL $const_lengthBits, R11
	SUBL R8, R11
	INCL R11

	MOVQ  R11, AX
	IMULQ R15, AX
	ADDQ  R9, AX
	IMULQ R15, AX
	ADDQ  R10, AX
	IMULQ R15, AX
	SHRQ  CX, AX

probe:
	LEAQ (AX)(AX*2), R8
	CMPQ R9, piece_low(R13)(R8*8)
	JNE  other
	CMPQ R10, piece_high(R13)(R8*8)
	JNE  other
	CMPL R11, piece_context(R13)(R8*8)
	JNE  other
	MOVL piece_number(R13)(R8*8), AX
	MOVQ AX, (DI)(DX*8)
	INCQ DX

more:
	CMPQ DX, numbers_len+8(FP)
	JL   next

done:
	MOVQ DX, ret+112(FP)
	RET

other:
	CMPL piece_number(R13)(R8*8), $0
	JE   done
	INCQ AX
	CMPQ AX, slots_len+88(FP)
	JL   probe
	JMP  done
