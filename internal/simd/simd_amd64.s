//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Every loop counts AX up to CX, in steps of sixteen.
#define START ANDQ $-16, CX; XORL AX, AX; TESTQ CX, CX; JZ done; PCALIGN $32
#define AGAIN ADDQ $16, AX; CMPQ AX, CX; JB next

// LOAD_PLACES loads Z0 from BX, and ends the loop unless all are below Z15.
#define LOAD_PLACES VMOVDQU32 (BX)(AX*4), Z0; VPCMPUD $5, Z15, Z0, K1; KORTESTW K1, K1; JNZ done

// Plain moves are quicker than the instructions that gather.
#define MOVE(mov, size, i) MOVL (4*(i))(BX)(AX*4), R8; mov (SI)(R8*size), R8; mov R8, (size*(i))(DI)(AX*size)
#define MOVE4(mov, size, i) MOVE(mov, size, i); MOVE(mov, size, i+1); MOVE(mov, size, i+2); MOVE(mov, size, i+3)
#define MOVE16(mov, size) MOVE4(mov, size, 0); MOVE4(mov, size, 4); MOVE4(mov, size, 8); MOVE4(mov, size, 12)

// TOTAL adds up the eight numbers of a register.
#define TOTAL(z, into) \
	VALIGNQ $4, z, z, Z0; VPADDQ z, Z0, Z0;   \
	VEXTRACTI128 $1, Y0, X1; VPADDQ X1, X0, X0; \
	VPSHUFD $0xee, X0, X1; VPADDQ X1, X0, X0;   \
	VMOVQ X0, into

// func gather32(dst, src, at []uint32) int
TEXT ·gather32(SB), NOSPLIT, $0-80
	MOVQ         dst_base+0(FP), DI
	MOVQ         src_base+24(FP), SI
	MOVQ         src_len+32(FP), DX
	MOVQ         at_base+48(FP), BX
	MOVQ         at_len+56(FP), CX
	VPBROADCASTD DX, Z15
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
	MOVQ         dst_base+0(FP), DI
	MOVQ         src_base+24(FP), SI
	MOVQ         src_len+32(FP), DX
	MOVQ         at_base+48(FP), BX
	MOVQ         at_len+56(FP), CX
	VPBROADCASTD DX, Z15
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
	MOVQ         dst_base+0(FP), DI
	MOVQ         src_base+24(FP), SI
	MOVQ         src_len+32(FP), DX
	MOVQ         at_base+48(FP), BX
	MOVQ         at_len+56(FP), CX
	VPBROADCASTD DX, Z15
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
	TOTAL(Z2, DX)
	MOVQ AX, done+24(FP)
	MOVQ DX, total+32(FP)
	VZEROUPPER
	RET

// func count(keys []uint32, wanted uint64) (done, n int)
TEXT ·count(SB), NOSPLIT, $0-48
	MOVQ         keys_base+0(FP), SI
	MOVQ         keys_len+8(FP), CX
	MOVQ         wanted+24(FP), DX
	VPBROADCASTD DX, Z15
	XORL         DX, DX
	START

next:
	VPCMPEQD (SI)(AX*4), Z15, K1
	KMOVW    K1, R8
	POPCNTL  R8, R8
	ADDQ     R8, DX
	AGAIN

done:
	MOVQ AX, done+32(FP)
	MOVQ DX, n+40(FP)
	VZEROUPPER
	RET

// Each key has a register for itself, one for the upper halves, and one for the whole values,
// whose sum wraps around. The lower halves are the difference.
#define BEGIN_SUM(k, key, upper, whole) VPBROADCASTD (4*k)(DX), key; VPXORQ upper, upper, upper; VPXORQ whole, whole, whole
#define ADD_TO_SUM(k, key, upper, whole) \
	VPCMPEQD Z0, key, K1; KSHIFTRW $8, K1, K2;                \
	VPADDQ Z1, whole, K1, whole; VPADDQ Z3, upper, K1, upper; \
	VPADDQ Z2, whole, K2, whole; VPADDQ Z4, upper, K2, upper
#define END_SUM(k, key, upper, whole) \
	TOTAL(upper, R8); TOTAL(whole, R9); MOVQ R8, (k*Sum__size+Sum_Upper)(DI); \
	SHLQ $32, R8; SUBQ R8, R9; MOVQ R9, (k*Sum__size+Sum_Lower)(DI)

// func sumByKey(sums *[4]Sum, wanted *[4]uint32, keys []uint32, values []int64) int
TEXT ·sumByKey(SB), NOSPLIT, $0-72
	MOVQ sums+0(FP), DI
	MOVQ wanted+8(FP), DX
	MOVQ keys_base+16(FP), BX
	MOVQ keys_len+24(FP), CX
	MOVQ values_base+40(FP), SI
	BEGIN_SUM(0, Z16, Z17, Z18)
	BEGIN_SUM(1, Z19, Z20, Z21)
	BEGIN_SUM(2, Z22, Z23, Z24)
	BEGIN_SUM(3, Z25, Z26, Z27)
	START

next:
	VMOVDQU32 (BX)(AX*4), Z0
	VMOVDQU64 (SI)(AX*8), Z1
	VMOVDQU64 64(SI)(AX*8), Z2
	VPSRAQ    $32, Z1, Z3
	VPSRAQ    $32, Z2, Z4
	ADD_TO_SUM(0, Z16, Z17, Z18)
	ADD_TO_SUM(1, Z19, Z20, Z21)
	ADD_TO_SUM(2, Z22, Z23, Z24)
	ADD_TO_SUM(3, Z25, Z26, Z27)
	AGAIN

done:
	END_SUM(0, Z16, Z17, Z18)
	END_SUM(1, Z19, Z20, Z21)
	END_SUM(2, Z22, Z23, Z24)
	END_SUM(3, Z25, Z26, Z27)
	MOVQ AX, ret+64(FP)
	VZEROUPPER
	RET

// KEEP appends to the DX rows at DI those at SI whose place in Z0 has its bit in their word of Z2.
#define KEEP \
	VPRORVD Z0, Z2, Z2; VPTESTMD Z14, Z2, K1;                   \
	VMOVDQU32 (SI)(AX*4), Z1; VPCOMPRESSD Z1, K1, Z1;           \
	VMOVDQU32 Z1, (DI)(DX*4); KMOVW K1, R8; POPCNTL R8, R8; ADDQ R8, DX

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

#define FORM R10
#define FROM R11
#define NOW_READ R12
#define NOW_WRITTEN R13
#define UNPACK16(i) \
	VPERMB (FROM), Z1, Z0; VPSRLVD Z2, Z0, Z0; VPANDD Z3, Z0, Z0; \
	VMOVDQU32 Z0, (4*i)(DI)(AX*4); ADDQ runForm_stride(FORM), FROM

// func decodeRuns(dst []int32, data []byte, forms *[2]runForm) (written, read int)
TEXT ·decodeRuns(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ data_base+24(FP), SI
	MOVQ data_len+32(FP), DX
	MOVQ forms+48(FP), R9
	SUBQ $32, CX  // the most that a run writes past its end
	SUBQ $192, DX // and more than it reads
	XORL AX, AX
	XORL BX, BX
	CMPQ DX, $0
	JLT  done

run:
	MOVBLZX (SI)(BX*1), R8
	TESTB   R8, R8
	JS      done
	LEAQ    runForm__size(R9), FORM
	LEAQ    1(SI)(BX*1), FROM
	MOVL    R8, NOW_READ
	SHRL    $1, NOW_READ
	LEAL    (NOW_READ*8), NOW_WRITTEN
	TESTL   $1, R8
	CMOVQEQ R9, FORM
	CMOVQEQ NOW_READ, NOW_WRITTEN
	IMULQ   runForm_each(FORM), NOW_READ
	ADDQ    runForm_fixed(FORM), NOW_READ
	LEAQ    1(BX)(NOW_READ*1), NOW_READ
	ADDQ    AX, NOW_WRITTEN
	CMPQ    NOW_READ, DX
	JGT     done
	CMPQ    NOW_WRITTEN, CX
	JGT     done

	VMOVDQU32 runForm_bytes(FORM), Z1
	VMOVDQU32 runForm_shifts(FORM), Z2
	VMOVDQU32 runForm_masks(FORM), Z3

next:
	UNPACK16(0)
	UNPACK16(16)
	ADDQ $32, AX
	CMPQ AX, NOW_WRITTEN
	JB   next
	MOVQ NOW_WRITTEN, AX
	MOVQ NOW_READ, BX
	JMP  run

done:
	MOVQ AX, written+56(FP)
	MOVQ BX, read+64(FP)
	VZEROUPPER
	RET
