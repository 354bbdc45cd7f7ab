//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

// KEEP keeps the rows whose place in Z0 has its bit in their word of Z2.
#define KEEP VPRORVD Z0, Z2, Z2; VPTESTMD Z14, Z2, K1; KEEP_K1

// func keepByRegisters(dst, rows, at []uint32, set *uint32, size int) (done, kept int)
TEXT ·keepByRegisters(SB), NOSPLIT, $0-104
	MOVQ         dst_base+0(FP), DI
	MOVQ         rows_base+24(FP), SI
	MOVQ         rows_len+32(FP), CX
	MOVQ         at_base+48(FP), BX
	MOVQ         set+72(FP), R9
	MOVQ         size+80(FP), DX
	VPBROADCASTD DX, Z15
	MOVL         $1, DX
	VPBROADCASTD DX, Z14
	VPSLLD       $10, Z14, Z13
	VPSLLD       $11, Z14, Z12
	VMOVDQU32    (R9), Z16
	VMOVDQU32    64(R9), Z17
	VMOVDQU32    128(R9), Z18
	VMOVDQU32    192(R9), Z19
	VMOVDQU32    256(R9), Z20
	VMOVDQU32    320(R9), Z21
	VMOVDQU32    384(R9), Z22
	VMOVDQU32    448(R9), Z23
	XORL         DX, DX
	START

next:
	LOAD_PLACES
	VPSRLD    $5, Z0, Z2
	VMOVDQA32 Z2, Z3
	VMOVDQA32 Z2, Z4
	VMOVDQA32 Z2, Z5
	VPERMI2D  Z17, Z16, Z2
	VPERMI2D  Z19, Z18, Z3
	VPERMI2D  Z21, Z20, Z4
	VPERMI2D  Z23, Z22, Z5
	VPTESTMD  Z13, Z0, K2
	VPTESTMD  Z12, Z0, K3
	VMOVDQA32 Z3, K2, Z2
	VMOVDQA32 Z5, K2, Z4
	VMOVDQA32 Z4, K3, Z2
	KEEP
	AGAIN

done:
	MOVQ AX, done+88(FP)
	MOVQ DX, kept+96(FP)
	VZEROUPPER
	RET

// func keepByMemory(dst, rows, at []uint32, set *uint32, size int) (done, kept int)
TEXT ·keepByMemory(SB), NOSPLIT, $0-104
	MOVQ         dst_base+0(FP), DI
	MOVQ         rows_base+24(FP), SI
	MOVQ         rows_len+32(FP), CX
	MOVQ         at_base+48(FP), BX
	MOVQ         set+72(FP), R9
	MOVQ         size+80(FP), R10
	VPBROADCASTD R10, Z15
	SHRQ         $5, R10
	SUBQ         $16, R10
	MOVL         $1, DX
	VPBROADCASTD DX, Z14
	VPSLLD       $4, Z14, Z13
	XORL         DX, DX
	START

next:
	LOAD_PLACES
	VPSRLD $5, Z0, Z3

	// Places that rise slowly find their words in one register.
	MOVL         (BX)(AX*4), R8
	SHRL         $5, R8
	CMPQ         R8, R10
	JGT          apart
	VPBROADCASTD R8, Z2
	VPSUBD       Z2, Z3, Z2
	VPCMPUD      $5, Z13, Z2, K1
	KORTESTW     K1, K1
	JNZ          apart
	VPERMD       (R9)(R8*4), Z2, Z2
	KEEP
	AGAIN
	JMP          done

apart:
	KXNORW     K1, K1, K1
	VPXORD     Z2, Z2, Z2
	VPGATHERDD (R9)(Z3*4), K1, Z2
	KEEP
	AGAIN

done:
	MOVQ AX, done+88(FP)
	MOVQ DX, kept+96(FP)
	VZEROUPPER
	RET
