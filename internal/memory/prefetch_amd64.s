#include "textflag.h"

// func Prefetch(buffer []byte, offsets []uint32)
TEXT ·Prefetch(SB), NOSPLIT, $0-48
	MOVQ  buffer_base+0(FP), AX
	MOVQ  offsets_base+24(FP), SI
	MOVQ  offsets_len+32(FP), CX
	TESTQ CX, CX
	JZ    done

next:
	MOVL       (SI), DX
	PREFETCHT0 (AX)(DX*1)
	ADDQ       $4, SI
	DECQ       CX
	JNZ        next

done:
	RET

// func prefetchEach(pointers unsafe.Pointer, count int, size uintptr)
TEXT ·prefetchEach(SB), NOSPLIT, $0-24
	MOVQ  pointers+0(FP), SI
	MOVQ  count+8(FP), CX
	MOVQ  size+16(FP), DX
	TESTQ CX, CX
	JZ    done

next:
	MOVQ       (SI), AX
	MOVQ       DX, BX
	PREFETCHT0 (AX)

line:
	PREFETCHT0 -1(AX)(BX*1)
	SUBQ       $64, BX
	JG         line
	ADDQ       $8, SI
	DECQ       CX
	JNZ        next

done:
	RET
