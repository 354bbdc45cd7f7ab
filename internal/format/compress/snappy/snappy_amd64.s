//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define SPLAT(n, x, y) MOVL $n, AX; VMOVD AX, x; VPBROADCASTB x, y

// func makePlan(p *plan, src []byte)
TEXT ·makePlan(SB), NOSPLIT, $0-32
	MOVQ p+0(FP), DI
	MOVQ src_base+8(FP), SI
	MOVQ src_len+16(FP), CX
	SPLAT(1, X8, Y8)
	SPLAT(2, X9, Y9)
	SPLAT(3, X10, Y10)
	SPLAT(4, X11, Y11)
	SPLAT(7, X12, Y12)
	SPLAT(60, X13, Y13)
	SPLAT(63, X14, Y14)
	VPXOR Y7, Y7, Y7
	XORL  AX, AX

next:
	VMOVDQU  (SI)(AX*1), Y0  // the tag
	VMOVDQU  2(SI)(AX*1), Y1
	VPAND    Y10, Y0, Y2     // its kind
	VPCMPEQB Y9, Y2, Y3      // whether that is copy2

	VPSRLW    $5, Y0, Y4
	VPAND     Y12, Y4, Y4
	VPBLENDVB Y3, Y1, Y4, Y4
	VMOVDQU   Y4, plan_offsetHigh(DI)(AX*1)

	VPSRLW    $2, Y0, Y0
	VPAND     Y14, Y0, Y4
	VPADDB    Y8, Y4, Y4     // the length of a copy2
	VPAND     Y12, Y0, Y0
	VPADDB    Y11, Y0, Y0    // of a copy1
	VPCMPEQB  Y8, Y2, Y5
	VPCMPEQB  Y7, Y5, Y5
	VPOR      Y5, Y0, Y0     // or 255
	VPBLENDVB Y3, Y4, Y0, Y0
	VMOVDQU   Y0, plan_length(DI)(AX*1)

	VPBLENDVB Y3, 3(SI)(AX*1), Y1, Y1 // the tag after the copy
	VPAND     Y10, Y1, Y4
	VPCMPEQB  Y7, Y4, Y4
	VPSRLW    $2, Y1, Y1
	VPAND     Y14, Y1, Y1
	VPCMPGTB  Y1, Y13, Y5
	VPAND     Y5, Y4, Y4     // -1 if it starts a short literal
	VPADDB    Y8, Y1, Y1
	VPAND     Y4, Y1, Y1
	VMOVDQU   Y1, plan_literal(DI)(AX*1)

	VPADDB  Y8, Y2, Y2
	VPSUBB  Y4, Y1, Y1
	VPADDB  Y2, Y1, Y1
	VMOVDQU Y1, plan_step(DI)(AX*1)

	ADDQ $32, AX
	CMPQ AX, CX
	JB   next
	VZEROUPPER
	RET

#define PLAN R8
#define SRC SI
#define READ R9      // the place of a copy, in src and in the plan
#define SRC_LEN R10
#define DST R11
#define DST_END R12
#define OUT DI
#define OWED R13     // the length of the literal before that copy, which is yet to be written
#define LENGTH CX
#define OFFSET DX
#define FROM BX
#define TO R14       // where the copy goes
#define LITERAL AX

// func follow(p *plan, dst, src []byte, read, written int) (nowRead, nowWritten int)
TEXT ·follow(SB), NOSPLIT, $0-88
	MOVQ p+0(FP), PLAN
	MOVQ dst_base+8(FP), DST
	MOVQ dst_len+16(FP), DST_END
	MOVQ src_base+32(FP), SRC
	MOVQ src_len+40(FP), SRC_LEN
	MOVQ read+56(FP), READ
	MOVQ written+64(FP), OUT
	ADDQ DST, DST_END
	ADDQ DST, OUT
	XORL OWED, OWED
	PCALIGN $64

next:
	MOVBLZX plan_length(PLAN)(READ*1), LENGTH
	MOVBLZX plan_offsetHigh(PLAN)(READ*1), OFFSET
	SHLL    $8, OFFSET
	ORB     1(SRC)(READ*1), OFFSET
	LEAQ    (OUT)(OWED*1), TO
	MOVQ    TO, FROM
	SUBQ    OFFSET, FROM
	CMPQ    FROM, DST
	JLT     stop
	LEAQ    (SRC)(READ*1), LITERAL
	SUBQ    OWED, LITERAL
	CMPL    LENGTH, $16
	JA      large
	CMPL    OWED, $16
	JA      large
	LEAQ    (OWED)(LENGTH*1), R15
	CMPQ    OFFSET, R15
	JB      large

	// The copy is loaded before the literal is stored. In a rising column it then
	// comes whole from the last store, and need not wait for that to reach the cache.
	MOVOU (FROM), X0
	MOVOU (LITERAL), X1
	MOVOU X1, (OUT)
	MOVOU X0, (TO)
	LEAQ  (TO)(LENGTH*1), OUT

advance:
	MOVBLZX plan_step(PLAN)(READ*1), AX
	MOVBLZX plan_literal(PLAN)(READ*1), OWED
	ADDQ    AX, READ
	CMPQ    OUT, DST_END
	JAE     stop
	CMPQ    READ, SRC_LEN
	JB      next

stop:
	CMPQ OWED, $1 // go back over a literal that is owed, and its tag
	SBBQ $-1, OWED
	SUBQ OWED, READ
	SUBQ DST, OUT
	MOVQ READ, nowRead+72(FP)
	MOVQ OUT, nowWritten+80(FP)
	RET

large:
	CMPL  LENGTH, $255
	JEQ   stop
	TESTL OFFSET, OFFSET
	JZ    stop

literal:
	MOVOU (LITERAL), X0
	MOVOU X0, (OUT)
	ADDQ  $16, LITERAL
	ADDQ  $16, OUT
	CMPQ  OUT, TO
	JB    literal
	LEAQ  (TO)(LENGTH*1), OUT
	CMPQ  OFFSET, $16
	JB    near

copy:
	MOVOU (FROM), X0
	MOVOU X0, (TO)
	ADDQ  $16, FROM
	ADDQ  $16, TO
	CMPQ  TO, OUT
	JB    copy
	JMP   advance

near:
	// The output repeats every OFFSET bytes.
	MOVOU (FROM), X0

repeat:
	MOVOU X0, (TO)
	ADDQ  OFFSET, TO
	CMPQ  TO, OUT
	JB    repeat
	JMP   advance
