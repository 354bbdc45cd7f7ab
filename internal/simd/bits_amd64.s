//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

// LOAD_WORDS fills y with the words of eight places. As with MOVE, that is quicker than a gather.
#define LOAD_WORD(i, lane, y) MOVL (4*(i+lane))(BX)(AX*4), R8; SHRL $5, R8; VPBROADCASTD (R9)(R8*4), Y2; VPBLENDD $(1<<lane), Y2, y, y
#define LOAD_WORDS(i, y) \
	LOAD_WORD(i, 0, y); LOAD_WORD(i, 1, y); LOAD_WORD(i, 2, y); LOAD_WORD(i, 3, y); \
	LOAD_WORD(i, 4, y); LOAD_WORD(i, 5, y); LOAD_WORD(i, 6, y); LOAD_WORD(i, 7, y)

// KEEP moves the bit of each place to the top of its word.
#define KEEP(i, places, words) VPANDN Y14, places, Y2; VPSLLVD Y2, words, Y2; VMOVMSKPS Y2, R8; KEEP8(i)

// func keep(dst, rows, at, set []uint32, size int) (done, kept int)
TEXT ·keep(SB), NOSPLIT, $0-120
	KEEPING
	MOVQ at_base+48(FP), BX
	MOVQ set_base+72(FP), R9
	MOVQ set_len+80(FP), R10
	SUBQ $8, R10
	MOVQ size+96(FP), R8
	SPLAT(R8, X15, Y15)
	MOVL $31, R8
	SPLAT(R8, X14, Y14)
	MOVL $-8, R8
	SPLAT(R8, X13, Y13)
	START

next:
	LOAD_PLACES

	// Places that rise slowly, and all in a set of eight words, find their words in one register.
	MOVL    (BX)(AX*4), R8
	SHRL    $5, R8
	CMPL    R8, R10
	CMOVLHI R10, R8
	SPLAT(R8, X2, Y2)
	VPSRLD  $5, Y0, Y4
	VPSRLD  $5, Y1, Y5
	VPSUBD  Y2, Y4, Y4
	VPSUBD  Y2, Y5, Y5
	VPOR    Y4, Y5, Y2
	VPTEST  Y13, Y2
	JNZ     apart
	VPERMD  (R9)(R8*4), Y4, Y4
	VPERMD  (R9)(R8*4), Y5, Y5

found:
	KEEP(0, Y0, Y4)
	KEEP(8, Y1, Y5)
	AGAIN

done:
	MOVQ AX, done+104(FP)
	MOVQ DX, kept+112(FP)
	VZEROUPPER
	RET

apart:
	LOAD_WORDS(0, Y4)
	LOAD_WORDS(8, Y5)
	JMP found
