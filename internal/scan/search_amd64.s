//go:build !purego

#include "textflag.h"

// func searchVectors(dst []int64, data []byte, bounds []uint32, part []byte)
TEXT ·searchVectors(SB), NOSPLIT, $0-96
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), R13
	MOVQ         data_base+24(FP), R12
	MOVQ         bounds_base+48(FP), BX
	MOVQ         part_base+72(FP), AX
	MOVQ         part_len+80(FP), R10
	MOVQ         R10, R9
	SHRQ         $1, R9                 // the place of the middle byte
	DECQ         R10                    // and of the last
	VPBROADCASTB (AX), Y8
	VPBROADCASTB (AX)(R9*1), Y9
	VPBROADCASTB (AX)(R10*1), Y10
	MOVQ         data_len+32(FP), R11
	SUBQ         $32, R11

text:
	MOVL (BX), SI
	MOVL 4(BX), CX
	MOVL $1, DX
	CMPQ CX, R11
	JG   answer    // too near the end of data
	XORL DX, DX
	SUBQ SI, CX
	SUBQ R10, CX   // how many places part could start at
	JLE  answer
	ADDQ R12, SI

block:
	VPCMPEQB  (SI), Y8, Y0
	VPCMPEQB  (SI)(R9*1), Y9, Y1
	VPCMPEQB  (SI)(R10*1), Y10, Y2
	VPAND     Y0, Y1, Y0
	VPAND     Y0, Y2, Y0
	VPMOVMSKB Y0, AX
	CMPQ      CX, $32
	JBE       last
	ORL       AX, DX
	ADDQ      $32, SI
	SUBQ      $32, CX
	JMP       block

last:
	TZCNTL AX, AX
	CMPL   AX, CX
	SBBL   AX, AX
	ORL    AX, DX
	NEGL   DX     // carries unless it is 0
	SBBL   DX, DX
	NEGL   DX

answer:
	MOVQ DX, (DI)
	ADDQ $8, DI
	ADDQ $8, BX
	DECQ R13
	JNZ  text
	VZEROUPPER
	RET
