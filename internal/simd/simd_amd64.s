//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "loops_amd64.h"

// Plain moves are quicker than the instructions that gather.
#define MOVE(mov, size, i) MOVL (4*(i))(BX)(AX*4), R8; mov (SI)(R8*size), R8; mov R8, (size*(i))(DI)(AX*size)
#define MOVE4(mov, size, i) MOVE(mov, size, i); MOVE(mov, size, i+1); MOVE(mov, size, i+2); MOVE(mov, size, i+3)
#define MOVE16(mov, size) MOVE4(mov, size, 0); MOVE4(mov, size, 4); MOVE4(mov, size, 8); MOVE4(mov, size, 12)

// GATHERING loads the arguments of the three functions that follow.
#define GATHERING \
	MOVQ dst_base+0(FP), DI; MOVQ src_base+24(FP), SI; MOVQ src_len+32(FP), DX; \
	MOVQ at_base+48(FP), BX; MOVQ at_len+56(FP), CX; VPBROADCASTD DX, Z15

// func gather32(dst, src, at []uint32) int
TEXT ·gather32(SB), NOSPLIT, $0-80
	GATHERING
	START

next:
	LOAD_PLACES
	MOVE16(MOVL, 4)
	AGAIN

done:
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// func gather64(dst, src []int64, at []uint32) int
TEXT ·gather64(SB), NOSPLIT, $0-80
	GATHERING
	CMPQ         DX, $16
	JA           start

	// So few values fit in two registers.
	MOVL        $-1, R8
	BZHIL       DX, R8, R8
	KMOVW       R8, K2
	KSHIFTRW    $8, K2, K3
	VMOVDQU64.Z (SI), K2, Z2
	VMOVDQU64.Z 64(SI), K3, Z3

start:
	START

next:
	LOAD_PLACES
	CMPQ      DX, $16
	JA        many
	VPMOVZXDQ Y0, Z0
	VPMOVZXDQ 32(BX)(AX*4), Z1
	VPERMI2Q  Z3, Z2, Z0
	VPERMI2Q  Z3, Z2, Z1
	VMOVDQU64 Z0, (DI)(AX*8)
	VMOVDQU64 Z1, 64(DI)(AX*8)
	AGAIN
	JMP       done

many:
	MOVE16(MOVQ, 8)
	AGAIN

done:
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

// func pick32(dst, src, at []uint32) int
TEXT ·pick32(SB), NOSPLIT, $0-80
	GATHERING
	SUBQ         $64, DX
	MOVL         $32, R8
	VPBROADCASTD R8, Z14
	VPADDD       Z14, Z14, Z13
	START

next:
	LOAD_PLACES

	// If all lie within 64 of the first, they are taken from four registers.
	MOVL        (BX)(AX*4), R8
	CMPQ        R8, DX
	JGT         apart
	VPSUBD.BCST (BX)(AX*4), Z0, Z0
	VPCMPUD     $5, Z13, Z0, K1
	KORTESTW    K1, K1
	JNZ         apart
	VPTESTMD    Z14, Z0, K1
	VMOVDQU32   (SI)(R8*4), Z1
	VMOVDQU32   128(SI)(R8*4), Z2
	VPERMT2D    64(SI)(R8*4), Z0, Z1
	VPERMT2D    192(SI)(R8*4), Z0, Z2
	VMOVDQA32   Z2, K1, Z1
	VMOVDQU32   Z1, (DI)(AX*4)
	AGAIN
	JMP         done

apart:
	MOVE16(MOVL, 4)
	AGAIN

done:
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

#define PLACES8(i) VMOVDQU64 (8*i)(SI)(AX*8), Z0; VPSUBQ Z14, Z0, Z0; VPMINUQ Z15, Z0, Z0; VPMOVQD Z0, Y0; VMOVDQU Y0, (4*i)(DI)(AX*4)

// func places(dst []uint32, numbers []int64, least int64, beyond uint64) int
TEXT ·places(SB), NOSPLIT, $0-72
	MOVQ         dst_base+0(FP), DI
	MOVQ         numbers_base+24(FP), SI
	MOVQ         numbers_len+32(FP), CX
	VPBROADCASTQ least+48(FP), Z14
	VPBROADCASTQ beyond+56(FP), Z15
	START

next:
	PLACES8(0)
	PLACES8(8)
	AGAIN

done:
	MOVQ AX, ret+64(FP)
	VZEROUPPER
	RET

#define WIDEN8(i) VPMOVZXDQ (4*i)(SI)(AX*4), Z0; VPADDQ Z15, Z0, Z0; VMOVDQU64 Z0, (8*i)(DI)(AX*8)

// func widen(dst []int64, offsets []uint32, base int64) int
TEXT ·widen(SB), NOSPLIT, $0-64
	MOVQ         dst_base+0(FP), DI
	MOVQ         offsets_base+24(FP), SI
	MOVQ         offsets_len+32(FP), CX
	VPBROADCASTQ base+48(FP), Z15
	START

next:
	WIDEN8(0)
	WIDEN8(8)
	AGAIN

done:
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET

#define STARTS8(i) VPMULUDQ (8*i)(SI)(AX*8), Z15, Z0; VPADDQ (8*i)(DI)(AX*8), Z0, Z0; VMOVDQU64 Z0, (8*i)(DI)(AX*8)

// func addStarts(sums []int64, bounds []uint32, factor uint64) int
TEXT ·addStarts(SB), NOSPLIT, $0-64
	MOVQ         sums_base+0(FP), DI
	MOVQ         sums_len+8(FP), CX
	MOVQ         bounds_base+24(FP), SI
	VPBROADCASTQ factor+48(FP), Z15
	START

next:
	STARTS8(0)
	STARTS8(8)
	AGAIN

done:
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET

// func totalLength(bounds []uint32) (done, total int)
TEXT ·totalLength(SB), NOSPLIT, $0-40
	MOVQ   bounds_base+0(FP), SI
	MOVQ   bounds_len+8(FP), CX
	VPXORQ Z2, Z2, Z2
	START

next:
	VMOVDQU64 (SI)(AX*4), Z0
	VPSLLQ    $32, Z0, Z1
	VPSUBD    Z1, Z0, Z0
	VPSRLQ    $32, Z0, Z0
	VPADDQ    Z0, Z2, Z2
	AGAIN

done:
	TOTAL(VPADDQ, Z2, DX)
	MOVQ AX, done+24(FP)
	MOVQ DX, total+32(FP)
	VZEROUPPER
	RET
