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

#define WIDE_SPLAT(n, z) MOVL $n, AX; VPBROADCASTB AX, z
#define MASK(n, k) MOVQ $n, AX; KMOVQ AX, k

DATA places<>+0(SB)/8, $0x0706050403020100
DATA places<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA places<>+16(SB)/8, $0x1716151413121110
DATA places<>+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA places<>+32(SB)/8, $0x2726252423222120
DATA places<>+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA places<>+48(SB)/8, $0x3736353433323130
DATA places<>+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL places<>(SB), RODATA|NOPTR, $64

// DOUBLE takes the steps of Z8 in the lanes of Z9 that k has, and makes them twice as long.
#define DOUBLE(k) VPERMB Z8, Z9, k, Z9; VPERMB Z8, Z8, Z8

// func makeList(l *list, src []byte) (copies int)
TEXT ·makeList(SB), NOSPLIT, $0-40
	MOVQ l+0(FP), DI
	MOVQ src_base+8(FP), SI
	MOVQ src_len+16(FP), CX
	WIDE_SPLAT(1, Z16)
	WIDE_SPLAT(2, Z17)
	WIDE_SPLAT(3, Z18)
	WIDE_SPLAT(4, Z19)
	WIDE_SPLAT(7, Z20)
	WIDE_SPLAT(60, Z21)
	WIDE_SPLAT(63, Z22)
	VMOVDQU8     places<>(SB), Z23
	VPADDB       Z16, Z23, Z24
	MOVL         $64, AX
	VPBROADCASTW AX, Z25
	VPSLLW       $8, Z25, Z26
	VPSRLW       $8, Z22, Z27

	// Word j of Z9 will be j steps on. These are the words whose j has each bit.
	MASK(0xcccccccccccccccc, K3)
	MASK(0xf0f0f0f0f0f0f0f0, K4)
	MASK(0xff00ff00ff00ff00, K5)
	MASK(0xffff0000ffff0000, K6)
	MASK(0xffffffff00000000, K7)
	VPXORQ Z10, Z10, Z10 // where the first copy starts among 64 bytes
	VPXORQ Z11, Z11, Z11 // where those start in src, as words, like AX
	XORL   AX, AX
	XORL   BX, BX
	PCALIGN $64

next:
	VMOVDQU8 (SI)(AX*1), Z0  // the tag
	VMOVDQU8 1(SI)(AX*1), Z1
	VMOVDQU8 2(SI)(AX*1), Z2
	VPANDQ   Z18, Z0, Z3     // its kind
	VPCMPEQB Z17, Z3, K1     // whether that is copy2

	VPSRLW   $5, Z0, Z4
	VPANDQ   Z20, Z4, Z4
	VMOVDQU8 Z2, K1, Z4      // the offset's high byte

	VPSRLW $2, Z0, Z0
	VPANDQ Z20, Z0, Z5
	VPADDB Z19, Z5, Z5
	VPANDQ Z22, Z0, Z0
	VPADDB Z16, Z0, K1, Z5   // the length

	VMOVDQU8  3(SI)(AX*1), K1, Z2 // the tag after the copy
	VPTESTNMB Z18, Z2, K2
	VPSRLW    $2, Z2, Z2
	VPANDQ    Z22, Z2, Z2
	VPCMPUB   $1, Z21, Z2, K2, K2
	VPADDB.Z  Z16, Z2, K2, Z6     // the length of a short literal there

	// Z7 is where the next copy starts, and Z8 the same for all but the last of these bytes.
	// Where no copy starts, the steps go no further.
	VPADDB    Z3, Z24, Z0
	VPADDB.Z  Z17, Z2, K2, Z2
	VPSUBB    Z16, Z3, Z3
	VPCMPUB   $1, Z17, Z3, K1
	VMOVDQA64 Z23, Z7
	VPADDB    Z2, Z0, K1, Z7
	VPCMPUB   $2, Z22, Z7, K1
	VPBLENDMB Z7, Z23, K1, Z8

	VMOVDQA64 Z10, Z9
	DOUBLE(K3)
	DOUBLE(K4)
	DOUBLE(K5)
	DOUBLE(K6)
	DOUBLE(K7)
	VPERMB    Z8, Z10, Z8 // the last place that is reached
	VPERMB    Z7, Z8, Z10
	VMOVD     X10, DX
	VPANDQ    Z22, Z10, Z10

	VPANDQ    Z27, Z9, Z0
	VPADDW    Z11, Z0, Z0
	VMOVDQU16 Z0, list_at(DI)(BX*2)
	VPORQ     Z26, Z9, Z0
	VPERMT2B  Z4, Z0, Z1
	VMOVDQU16 Z1, list_offset(DI)(BX*2)
	VPERMT2B  Z6, Z0, Z5
	VMOVDQU16 Z5, list_lengths(DI)(BX*2)

	VPCMPUW $4, Z8, Z9, K1
	KMOVD   K1, R8
	POPCNTL R8, R8
	ADDQ    R8, BX
	MOVBLZX DX, DX
	LEAQ    (AX)(DX*1), R8
	CMPL    DX, $64
	JB      done
	INCQ    BX
	VPADDW  Z25, Z11, Z11
	ADDQ    $64, AX
	CMPQ    AX, CX
	JB      next

done:
	MOVW R8, list_at(DI)(BX*2)
	MOVQ BX, copies+32(FP)
	VZEROUPPER
	RET

// FURTHER doubles how many links of K1 the distances of Z2 have followed, from n.
#define FURTHER(n) KSHIFTLD $(n/2), K1, K2; KANDD K2, K1, K1; VALIGND $(16-n/2), Z2, Z2, Z3; VPADDUSW Z3, Z2, K1, Z2

// func prepareMoves(l *list, copies, reach int)
TEXT ·prepareMoves(SB), NOSPLIT, $0-24
	MOVQ         l+0(FP), DI
	MOVQ         copies+8(FP), CX
	MOVQ         reach+16(FP), AX
	VPBROADCASTW AX, Z16
	MOVL         $16, AX
	VPBROADCASTW AX, Z17
	VPTERNLOGD   $255, Z18, Z18, Z18
	VPSRLW       $8, Z18, Z19
	MASK(0xfffffffe, K3)
	XORL         AX, AX

next:
	VMOVDQU16 (list_lengths-2)(DI)(AX*2), Z4
	VPSRLW    $8, Z4, Z0                        // the literal's length
	VPANDQ    list_lengths(DI)(AX*2), Z19, Z1   // the copy's
	VMOVDQU16 list_offset(DI)(AX*2), Z2

	// In a rising column each copy is of the one before, and would have to wait for that.
	// It is taken from where the first of them came from.
	VPANDQ   Z19, Z4, Z4
	VPCMPUW  $2, Z4, Z1, K3, K1
	VPADDW   Z0, Z4, Z4
	VPCMPEQW Z4, Z2, K1, K1
	VPADDUSW (list_offset-2)(DI)(AX*2), Z2, K1, Z2
	FURTHER(2)
	FURTHER(4)
	FURTHER(8)
	FURTHER(16)

	VPADDW     Z0, Z1, Z3
	VPMAXUW    Z0, Z1, Z1
	VPCMPUW    $2, Z17, Z1, K1
	VPCMPUW    $2, Z2, Z3, K1, K1
	VPCMPUW    $2, Z16, Z2, K1, K1
	VPSLLW.Z   $8, Z3, K1, Z3
	VPORQ      Z0, Z3, Z3
	VMOVDQU16  Z3, list_sizes(DI)(AX*2)
	VMOVDQU16  list_at(DI)(AX*2), Z3
	VPSUBW     Z0, Z3, Z3
	VMOVDQU16  Z3, list_literalAt(DI)(AX*2)
	VPSUBW     Z0, Z2, Z2
	VPXORQ     Z18, Z2, Z2
	VMOVDQU16  Z2, list_copyFrom(DI)(AX*2)

	ADDQ $32, AX
	CMPQ AX, CX
	JB   next
	VZEROUPPER
	RET

#define PLAN R8
#define SRC SI
#define READ R9      // the place of a copy, in src and in the plan
#define END R10      // of READ
#define DST R11
#define DST_END R12
#define OUT DI
#define OWED R13     // the length of the literal before that copy, which is yet to be written
#define LENGTH CX
#define OFFSET DX
#define FROM BX
#define TO R14       // where the copy goes
#define LITERAL AX

// LOCATE sets TO and FROM, or jumps to stop.
#define LOCATE LEAQ (OUT)(OWED*1), TO; MOVQ TO, FROM; SUBQ OFFSET, FROM; CMPQ FROM, DST; JLT stop

// MOVE_LARGE writes any literal and copy, and jumps to advance or stop. After near, the output
// repeats every OFFSET bytes.
#define MOVE_LARGE \
	TESTL OFFSET, OFFSET;      \
	JZ    stop;                \
literal:                       \
	MOVOU (LITERAL), X0;       \
	MOVOU X0, (OUT);           \
	ADDQ  $16, LITERAL;        \
	ADDQ  $16, OUT;            \
	CMPQ  OUT, TO;             \
	JB    literal;             \
	LEAQ  (TO)(LENGTH*1), OUT; \
	CMPQ  OFFSET, $16;         \
	JB    near;                \
copy:                          \
	MOVOU (FROM), X0;          \
	MOVOU X0, (TO);            \
	ADDQ  $16, FROM;           \
	ADDQ  $16, TO;             \
	CMPQ  TO, OUT;             \
	JB    copy;                \
	JMP   advance;             \
near:                          \
	MOVOU (FROM), X0;          \
repeat:                        \
	MOVOU X0, (TO);            \
	ADDQ  OFFSET, TO;          \
	CMPQ  TO, OUT;             \
	JB    repeat;              \
	JMP   advance

// FINISH goes back over a literal that is owed, and its tag, and makes OUT a count.
#define FINISH CMPQ OWED, $1; SBBQ $-1, OWED; SUBQ OWED, READ; SUBQ DST, OUT

// func follow(p *plan, dst, src []byte, read, written int) (nowRead, nowWritten int)
TEXT ·follow(SB), NOSPLIT, $0-88
	MOVQ p+0(FP), PLAN
	MOVQ dst_base+8(FP), DST
	MOVQ dst_len+16(FP), DST_END
	MOVQ src_base+32(FP), SRC
	MOVQ src_len+40(FP), END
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
	LOCATE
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
	CMPQ    READ, END
	JB      next

stop:
	FINISH
	MOVQ READ, nowRead+72(FP)
	MOVQ OUT, nowWritten+80(FP)
	RET

large:
	CMPL LENGTH, $255
	JEQ  stop
	MOVE_LARGE

// Here READ counts the copies up to zero, and PLAN is moved on to suit.
// func followList(l *list, copies int, dst, src []byte, written int) (read, nowWritten int)
TEXT ·followList(SB), NOSPLIT, $0-88
	MOVQ l+0(FP), PLAN
	MOVQ copies+8(FP), READ
	MOVQ dst_base+16(FP), DST
	MOVQ dst_len+24(FP), DST_END
	MOVQ src_base+40(FP), SRC
	MOVQ written+64(FP), OUT
	ADDQ DST, DST_END
	ADDQ DST, OUT
	LEAQ (PLAN)(READ*2), PLAN
	NEGQ READ
	JZ   stop
	PCALIGN $64

next:
	CMPQ    OUT, DST_END
	JAE     stop
	MOVBLZX list_sizes(PLAN)(READ*2), OWED
	MOVBLZX (list_sizes+1)(PLAN)(READ*2), LENGTH
	MOVWLZX list_literalAt(PLAN)(READ*2), LITERAL
	TESTL   LENGTH, LENGTH
	JZ      large
	MOVWLZX list_copyFrom(PLAN)(READ*2), FROM
	MOVOU   -65535(OUT)(FROM*1), X0
	MOVOU   (SRC)(LITERAL*1), X1
	MOVOU   X1, (OUT)
	MOVOU   X0, (OUT)(OWED*1)
	ADDQ    LENGTH, OUT

advance:
	INCQ READ
	JNZ  next

stop:
	MOVBLZX (list_lengths-1)(PLAN)(READ*2), OWED
	MOVWLZX list_at(PLAN)(READ*2), READ
	FINISH
	MOVQ    READ, read+72(FP)
	MOVQ    OUT, nowWritten+80(FP)
	RET

large:
	MOVBLZX list_lengths(PLAN)(READ*2), LENGTH
	MOVWLZX list_offset(PLAN)(READ*2), OFFSET
	ADDQ    SRC, LITERAL
	LOCATE
	MOVE_LARGE
