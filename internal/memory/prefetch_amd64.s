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
