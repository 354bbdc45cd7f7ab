//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The 16 bytes that start n before the middle keep n bytes.
DATA keeping<>+0(SB)/8, $-1
DATA keeping<>+8(SB)/8, $-1
GLOBL keeping<>(SB), RODATA|NOPTR, $32

// HOME turns a ticket into the offset of its shelf, given the number of the last.
#define HOME(ticket, last) \
	SHRL $8, ticket   \
	ANDL last, ticket \
	SHLQ $5, ticket

// func hashSSE2(probes *[step]probe, data []byte, bounds []uint32, d directory) (done int, longest uint32)
TEXT ·hashSSE2(SB), NOSPLIT, $0-92
	MOVQ probes+0(FP), DI
	MOVQ data_base+8(FP), SI
	MOVQ data_len+16(FP), R12
	SUBQ $16, R12
	MOVQ bounds_base+32(FP), BX
	MOVQ d_base+56(FP), R13
	MOVQ d_len+64(FP), R11
	DECL R11
	LEAQ keeping<>+16(SB), R14
	XORL CX, CX
	XORL R10, R10
	JMP  more

next:
	// R8 is the key's start, R9 its length, and AX and DX its words.
	MOVL    (BX)(CX*4), R8
	CMPQ    R8, R12
	JG      done
	MOVL    4(BX)(CX*4), R9
	SUBL    R8, R9
	CMPL    R9, R10
	CMOVLHI R9, R10
	MOVQ    (SI)(R8*1), AX
	MOVQ    8(SI)(R8*1), DX
	MOVL    $16, R8
	CMPL    R9, R8
	CMOVLCS R9, R8
	NEGQ    R8
	ANDQ    (R14)(R8*1), AX
	ANDQ    8(R14)(R8*1), DX
	MOVQ    AX, probe_low(DI)
	MOVQ    DX, probe_high(DI)
	MOVL    R9, probe_length(DI)

	MOVQ       $0x9e3779b97f4a7c15, R8
	XORQ       R8, AX
	MOVQ       $0xc2b2ae3d27d4eb4f, R8
	XORQ       R8, DX
	MULQ       DX
	XORQ       DX, AX
	MOVQ       $0xd6e8feb86659fd93, R8
	IMULQ      R8, AX
	SHRQ       $32, AX
	ADDL       R9, AX
	ORL        $0x80, AX
	MOVL       AX, probe_ticket(DI)
	HOME(AX, R11)
	PREFETCHT0 (R13)(AX*1)
	ADDQ       $probe__size, DI
	ADDQ       $2, CX

more:
	CMPQ CX, bounds_len+40(FP)
	JL   next

done:
	SHRQ $1, CX
	MOVQ CX, done+80(FP)
	MOVL R10, longest+88(FP)
	RET

// func guessSSE2(found []uint32, probes *[step]probe, d directory, words []uint64, width int)
TEXT ·guessSSE2(SB), NOSPLIT, $0-88
	MOVQ found_base+0(FP), DI
	MOVQ found_len+8(FP), R8
	MOVQ probes+24(FP), SI
	MOVQ d_base+32(FP), R13
	MOVQ d_len+40(FP), R11
	DECL R11
	MOVQ words_base+56(FP), R9
	MOVQ width+80(FP), R10
	LEAQ -8(R9)(R10*8), R12
	XORL CX, CX
	XORL R14, R14
	JMP  more

next:
	// The upper halves of both vectors are zero, so DX is 8 if no tag is the ticket's.
	MOVL      probe_ticket(SI), AX
	MOVL      AX, X0
	PUNPCKLBW X0, X0
	PSHUFLW   $0, X0, X0
	HOME(AX, R11)
	ADDQ      R13, AX
	MOVQ      (AX), X1
	PCMPEQB   X0, X1
	PMOVMSKB  X1, DX
	BSFL      DX, DX

	MOVL       DX, BX
	ANDL       $7, BX
	LEAL       (BX)(BX*2), BX
	MOVL       7(AX)(BX*1), AX
	SHRL       $8, AX
	CMPL       DX, $8
	CMOVLEQ    R14, AX
	IMULL      R10, AX
	MOVL       AX, (DI)(CX*4)
	PREFETCHT0 (R9)(AX*8)
	PREFETCHT0 (R12)(AX*8)
	ADDQ       $probe__size, SI
	INCQ       CX

more:
	CMPQ CX, R8
	JL   next
	RET

// func confirmSSE2(wrong *[step]uint8, found []uint32, probes *[step]probe, keys []uint64) (count int)
TEXT ·confirmSSE2(SB), NOSPLIT, $0-72
	MOVQ wrong+0(FP), DI
	MOVQ found_base+8(FP), BX
	MOVQ found_len+16(FP), R8
	MOVQ probes+32(FP), SI
	MOVQ keys_base+40(FP), R9
	XORL CX, CX
	XORL R10, R10
	JMP  more

next:
	// AX is not zero if the words differ or there was no guess.
	MOVL     (BX)(CX*4), DX
	MOVOU    (R9)(DX*8), X0
	MOVOU    probe_low(SI), X1
	PCMPEQB  X0, X1
	PMOVMSKB X1, AX
	XORL     $0xffff, AX
	CMPL     DX, $1
	ADCL     $0, AX

	// That counts if the tag is a short key's.
	NEGL AX
	SHRL $24, AX
	ANDL probe_ticket(SI), AX
	SHRL $7, AX
	MOVB CX, (DI)(R10*1)
	ADDQ AX, R10
	ADDQ $probe__size, SI
	INCQ CX

more:
	CMPQ CX, R8
	JL   next
	MOVQ R10, count+64(FP)
	RET
