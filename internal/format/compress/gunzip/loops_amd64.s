//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define BASE R8
#define BITS R9
#define COUNT R10   // only its low byte counts
#define IN SI
#define IN_LAST R11
#define OUT DI
#define OUT_LAST R12
#define ENTRY AX
#define ENTRIES R13 // of the next lookup
#define INDEX R14   // among those

// REFILL leaves at least 56 bits: enough for two entries, and then to look up what follows.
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

// FOLLOW takes an entry, as readSymbols does. The next lookup waits only for a load and one instruction.
#define FOLLOW \
	MOVQ    (ENTRIES)(INDEX*8), ENTRY;                        \
	MOVBLZX (const_advanceField/8)(ENTRIES)(INDEX*8), DX;     \
	MOVWLZX (const_linkField/8+1)(ENTRIES)(INDEX*8), ENTRIES; \
	BEXTRQ  ENTRY, BITS, INDEX;                               \
	ADDQ    BASE, ENTRIES;                                    \
	BZHIQ   ENTRY, BITS, BX;                                  \
	SHRXQ   ENTRY, BITS, BITS;                                \
	SUBL    ENTRY, COUNT;                                     \
	RORXQ   $const_sizeField, ENTRY, CX;                      \
	SHRXQ   CX, BX, BX;                                       \
	RORXQ   $const_valueField, ENTRY, CX;                     \
	ADDL    CX, BX;                                           \
	MOVL    BX, (OUT);                                        \
	ADDQ    DX, OUT

// func readCommonSymbols(t *tokenizer) link
TEXT ·readCommonSymbols(SB), NOSPLIT, $0-12
	MOVQ t+0(FP), DX
	LEAQ tokenizer_table(DX), BASE
	LEAQ const_brokenAt(BASE), R15
	LEAQ const_lengthsAt(BASE), ENTRIES
	MOVL $(const_toLengths<<const_linkField), ENTRY
	MOVQ cursor_bits(DX), BITS
	MOVQ cursor_count(DX), COUNT
	MOVQ bitReader_input(DX), IN
	MOVQ (bitReader_input+8)(DX), IN_LAST
	LEAQ -24(IN)(IN_LAST*1), IN_LAST // so that the last token can be completed
	ADDQ cursor_at(DX), IN
	MOVQ (tokenizer_batch+batch_tokens)(DX), OUT
	MOVQ (tokenizer_batch+batch_tokens+16)(DX), OUT_LAST
	LEAQ (-2*const_tokenSlack)(OUT)(OUT_LAST*1), OUT_LAST
	ADDQ (tokenizer_batch+batch_tokens+8)(DX), OUT
	CMPQ IN, IN_LAST
	JGT  stop
	REFILL
	MOVL BITS, INDEX
	ANDL $((1<<const_lengthBits)-1), INDEX
	PCALIGN $64

next:
	FOLLOW
	FOLLOW
	REFILL
	CMPQ IN, IN_LAST
	JGT  stop
	CMPQ OUT, OUT_LAST
	JAE  stop
	CMPQ ENTRIES, R15
	JA   next

stop:
	MOVQ    t+0(FP), DX
	MOVBLZX COUNT, COUNT
	BZHIQ   COUNT, BITS, BITS
	MOVQ    BITS, cursor_bits(DX)
	MOVQ    COUNT, cursor_count(DX)
	SUBQ    bitReader_input(DX), IN
	MOVQ    IN, cursor_at(DX)
	SUBQ    (tokenizer_batch+batch_tokens)(DX), OUT
	MOVQ    OUT, (tokenizer_batch+batch_tokens+8)(DX)
	SHRL    $const_linkField, ENTRY
	MOVL    ENTRY, ret+8(FP)
	RET

#define OLDEST R13
#define LENGTH AX
#define DISTANCE DX
#define FROM BX

// func expandSound(r *Reader, end int)
TEXT ·expandSound(SB), NOSPLIT, $0-16
	MOVQ r+0(FP), BASE
	MOVQ (Reader_batch+batch_tokens)(BASE), IN
	MOVQ end+8(FP), IN_LAST
	ADDQ IN, IN_LAST
	ADDQ Reader_expanded(BASE), IN
	MOVQ Reader_written(BASE), OUT
	LEAQ Reader_output(BASE)(OUT*1), OUT
	MOVQ Reader_oldest(BASE), OLDEST
	LEAQ Reader_output(BASE)(OLDEST*1), OLDEST
	LEAQ (Reader_output+const_outputSize)(BASE), OUT_LAST
	PCALIGN $64

token:
	// Literals are copied from their token as a match is from the output, with no branch.
	MOVWLZX (IN), LENGTH
	MOVWLZX 2(IN), DISTANCE
	LEAL    -const_literalMark(DISTANCE), CX
	LEAQ    const_distanceMark(OUT), FROM
	SUBQ    DISTANCE, FROM
	CMPQ    FROM, OLDEST
	JLT     stop
	SUBL    $const_distanceMark, DISTANCE
	CMOVLLE CX, LENGTH
	CMOVLLE CX, DISTANCE
	CMOVQLE IN, FROM
	LEAQ    (OUT)(LENGTH*1), R9
	CMPL    DISTANCE, LENGTH
	JB      repeat

copy:
	VMOVDQU (FROM), Y0
	VMOVDQU Y0, (OUT)
	CMPL    LENGTH, $32
	JA      long

copied:
	MOVQ R9, OUT
	ADDQ $const_tokenSize, IN
	CMPQ OUT, OUT_LAST
	JAE  stop
	CMPQ IN, IN_LAST
	JB   token

stop:
	SUBQ (Reader_batch+batch_tokens)(BASE), IN
	MOVQ IN, Reader_expanded(BASE)
	SUBQ BASE, OUT
	SUBQ $Reader_output, OUT
	MOVQ OUT, Reader_written(BASE)
	VZEROUPPER
	RET

long:
	ADDQ    $32, FROM
	ADDQ    $32, OUT
	VMOVDQU (FROM), Y0
	VMOVDQU Y0, (OUT)
	SUBL    $32, LENGTH
	CMPL    LENGTH, $32
	JA      long
	JMP     copied

repeat:
	// The output repeats every DISTANCE bytes, and so also at twice that.
	CMPL    DISTANCE, $32
	JAE     copy
	VMOVDQU (FROM), Y0
	VMOVDQU Y0, (OUT)
	ADDQ    DISTANCE, OUT
	SUBL    DISTANCE, LENGTH
	JLE     copied
	ADDL    DISTANCE, DISTANCE
	JMP     repeat
