//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define READER R8
#define BITS R9
#define COUNT R10    // only its low byte counts
#define IN SI
#define IN_LAST R11  // the last place from which a word can be read
#define OUT DI
#define OUT_END R12
#define OLDEST R13
#define ENTRY AX
#define LENGTH R14
#define DISTANCE DX

// REFILL leaves at least 56 bits: enough for a match, and then to look up what follows.
// It also sets some above COUNT, to what the next one will set them to.
#define REFILL \
	SHLXQ   COUNT, (IN), CX; \
	ORQ     CX, BITS;        \
	MOVL    COUNT, CX;       \
	NOTL    CX;              \
	ANDL    $56, CX;         \
	SHRL    $3, CX;          \
	ADDQ    CX, IN;          \
	ORL     $56, COUNT

#define LOOK_UP \
	MOVL BITS, ENTRY;                        \
	ANDL $((1<<const_lengthBits)-1), ENTRY;  \
	MOVL (Reader_lengths+code_table)(READER)(ENTRY*4), ENTRY

// NUMBER sets value from an entry and the bits that start with its code.
#define NUMBER(entry, bits, value) \
	BZHIQ entry, bits, value; \
	SHRL  $8, entry;          \
	SHRXQ entry, value, value; \
	SHRL  $8, entry;          \
	ADDL  entry, value

// func readCommonSymbols(r *Reader)
TEXT ·readCommonSymbols(SB), NOSPLIT, $0-8
	MOVQ r+0(FP), READER
	MOVQ bitReader_bits(READER), BITS
	MOVQ bitReader_count(READER), COUNT
	MOVQ bitReader_at(READER), IN
	LEAQ bitReader_input(READER)(IN*1), IN
	MOVQ bitReader_end(READER), IN_LAST
	LEAQ (bitReader_input-8)(READER)(IN_LAST*1), IN_LAST
	MOVQ Reader_written(READER), OUT
	LEAQ Reader_output(READER)(OUT*1), OUT
	MOVQ Reader_oldest(READER), OLDEST
	LEAQ Reader_output(READER)(OLDEST*1), OLDEST
	LEAQ (Reader_output+const_outputSize)(READER), OUT_END
	CMPQ IN, IN_LAST
	JA   stop
	REFILL
	LOOK_UP
	PCALIGN $64

next:
	CMPQ  IN, IN_LAST
	JA    stop
	CMPQ  OUT, OUT_END
	JAE   stop
	TESTL $const_isLiteral, ENTRY
	JZ    match

	REFILL
	SHRXQ ENTRY, BITS, BITS
	SUBL  ENTRY, COUNT
	MOVL  ENTRY, BX
	LOOK_UP
	RORXL $16, BX, CX
	MOVW  CX, (OUT)
	SHRL  $8, BX
	ANDL  $3, BX
	ADDQ  BX, OUT
	JMP   next

match:
	// Nothing is taken until the whole match is known to be good.
	REFILL
	SHRXQ ENTRY, BITS, R15
	MOVL  R15, BX
	ANDL  $((1<<const_distanceBits)-1), BX
	MOVL  (Reader_distances+code_table)(READER)(BX*4), BX
	MOVL  ENTRY, CX
	ANDL  BX, CX
	TESTL $const_isNumber, CX
	JZ    stop
	LEAL  (ENTRY)(BX*1), CX // the bits of both
	NUMBER(BX, R15, DISTANCE)
	MOVQ  OUT, BX
	SUBQ  DISTANCE, BX
	CMPQ  BX, OLDEST
	JLT   stop
	NUMBER(ENTRY, BITS, LENGTH)
	SHRXQ CX, BITS, BITS
	SUBL  CX, COUNT
	LOOK_UP

	MOVQ OUT, CX
	ADDQ LENGTH, OUT
	CMPL DISTANCE, $16
	JB   near

copy:
	MOVOU (BX), X0
	MOVOU X0, (CX)
	MOVOU 16(BX), X0
	MOVOU X0, 16(CX)
	ADDQ  $32, BX
	ADDQ  $32, CX
	CMPQ  CX, OUT
	JAE   next
	JMP   copy

near:
	// The output repeats every DISTANCE bytes, and so also at twice that.
	MOVOU (BX), X0
	MOVOU X0, (CX)
	ADDQ  DISTANCE, CX
	CMPQ  CX, OUT
	JAE   next
	ADDL  DISTANCE, DISTANCE
	CMPL  DISTANCE, $16
	JB    near
	JMP   copy

stop:
	MOVBLZX COUNT, COUNT
	BZHIQ   COUNT, BITS, BITS
	MOVQ    BITS, bitReader_bits(READER)
	MOVQ    COUNT, bitReader_count(READER)
	SUBQ    READER, IN
	SUBQ    $bitReader_input, IN
	MOVQ    IN, bitReader_at(READER)
	SUBQ    READER, OUT
	SUBQ    $Reader_output, OUT
	MOVQ    OUT, Reader_written(READER)
	RET
