//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define SPREAD(by) \
	VPSLLQ $by, Z1, Z2 \
	VPXORQ Z1, Z2, Z1

// AFTER moves all bits of words up by one, with the top bit of last coming in.
#define AFTER(words, last, result) \
	VALIGNQ   $7, last, words, result     \
	VPSHLDQ   $1, result, words, result   \
	VMOVDQA64 words, last

// LAST stores the top word of z, whose lowest part is x.
#define LAST(z, x, place) \
	VALIGNQ $7, z, z, z \
	VMOVQ   x, place

#define ANY(z, place) \
	VPTESTMQ z, z, K1 \
	KMOVW    K1, AX   \
	ORQ      AX, place

// func hideWide(q *Quoted, words int, state *quoteState)
TEXT ·hideWide(SB), NOSPLIT, $0-24
	MOVQ         q+0(FP), AX
	MOVQ         Quoted_Quotes(AX), SI
	MOVQ         Quoted_Marks(AX), DI
	MOVQ         Quoted_Ends(AX), R8
	MOVQ         Quoted_Stops(AX), R9
	MOVQ         state+16(FP), R10
	MOVQ         quoteState_inside(R10), R11
	VPBROADCASTQ quoteState_closing(R10), Z8
	VPBROADCASTQ quoteState_mark(R10), Z9
	VPXORQ       Z10, Z10, Z10 // doubled
	VPXORQ       Z11, Z11, Z11 // misplaced
	VPXORQ       Z12, Z12, Z12
	XORL         BX, BX

next:
	// Each bit of Z1 becomes the parity of its word's quotes up to it.
	VMOVDQU64 (SI)(BX*8), Z0
	VMOVDQA64 Z0, Z1
	SPREAD(1)
	SPREAD(2)
	SPREAD(4)
	SPREAD(8)
	SPREAD(16)
	SPREAD(32)

	// The same goes for the words' top bits, and a word that starts inside is inverted.
	VPCMPQ     $1, Z12, Z1, K1
	KMOVW      K1, AX
	LEAL       (AX)(AX*1), DX
	XORL       DX, AX
	LEAL       (AX*4), DX
	XORL       DX, AX
	MOVL       AX, DX
	SHLL       $4, DX
	XORL       DX, AX
	ADDL       AX, AX
	XORQ       AX, R11
	KMOVW      R11, K1
	SHLQ       $55, R11
	SARQ       $63, R11
	VPTERNLOGQ $0x55, Z1, Z1, K1, Z1

	// Z2 is opening, Z3 closing, Z4 mark, Z5 after closing and Z6 after a mark.
	VPANDQ    Z0, Z1, Z2
	VPANDNQ   Z0, Z1, Z3
	VPANDNQ   (DI)(BX*8), Z1, Z4
	VPANDNQ   (R8)(BX*8), Z1, Z1
	VMOVDQU64 Z4, (DI)(BX*8)
	VMOVDQU64 Z1, (R8)(BX*8)
	AFTER(Z3, Z8, Z5)
	AFTER(Z4, Z9, Z6)
	VPANDQ    Z2, Z5, Z0
	VMOVDQU64 Z0, (SI)(BX*8)
	VPORQ     Z0, Z10, Z10

	VPORQ   Z2, Z4, Z4
	VPORQ   (R9)(BX*8), Z4, Z4
	VPANDNQ Z5, Z4, Z4
	VPORQ   Z5, Z6, Z6
	VPANDNQ Z2, Z6, Z6
	VPORQ   Z4, Z6, Z6
	VPORQ   Z6, Z11, Z11

	ADDQ $8, BX
	CMPQ BX, words+8(FP)
	JB   next

	MOVQ R11, quoteState_inside(R10)
	LAST(Z8, X8, quoteState_closing(R10))
	LAST(Z9, X9, quoteState_mark(R10))
	ANY(Z10, quoteState_doubled(R10))
	ANY(Z11, quoteState_misplaced(R10))
	VZEROUPPER
	RET
