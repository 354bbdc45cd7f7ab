// Every loop counts AX up to CX, in steps of sixteen.
#define START ANDQ $-16, CX; XORL AX, AX; TESTQ CX, CX; JZ done; PCALIGN $32
#define AGAIN ADDQ $16, AX; CMPQ AX, CX; JB next
#define BY_FOURS(step) step(0); step(4); step(8); step(12)

// Plain moves are quicker than the instructions that gather.
#define MOVE(mov, size, i) MOVL (4*(i))(BX)(AX*4), R8; mov (SI)(R8*size), R8; mov R8, (size*(i))(DI)(AX*size)
#define MOVE4(mov, size, i) MOVE(mov, size, i); MOVE(mov, size, i+1); MOVE(mov, size, i+2); MOVE(mov, size, i+3)
#define MOVE16(mov, size) MOVE4(mov, size, 0); MOVE4(mov, size, 4); MOVE4(mov, size, 8); MOVE4(mov, size, 12)

// GATHERING loads the arguments dst, src and at, with the length of src in DX.
#define GATHERING MOVQ dst_base+0(FP), DI; MOVQ src_base+24(FP), SI; MOVQ src_len+32(FP), DX; MOVQ at_base+48(FP), BX; MOVQ at_len+56(FP), CX

#define SPLAT(r, x, y) VMOVD r, x; VPBROADCASTD x, y

// CHECK_PLACES ends the loop unless all of Y0 and Y1 are below Y15.
#define CHECK_PLACES VPMAXUD Y0, Y1, Y2; VPMAXUD Y15, Y2, Y3; VPCMPEQD Y2, Y3, Y2; VMOVMSKPS Y2, R8; TESTL R8, R8; JNZ done
#define LOAD_PLACES VMOVDQU (BX)(AX*4), Y0; VMOVDQU 32(BX)(AX*4), Y1; CHECK_PLACES

// LOWS and HIGHS pack the halves of eight long numbers, in an order that IN_ORDER puts right.
#define LOWS(first, second, y) VSHUFPS $0x88, second, first, y
#define HIGHS(first, second, y) VSHUFPS $0xdd, second, first, y
#define IN_ORDER(y) VPERMQ $0xd8, y, y

// KEEPING loads the arguments dst and rows for KEEP8, which appends to the DX rows at DI
// those of eight at SI that have their bits in R8.
#define KEEPING MOVQ dst_base+0(FP), DI; MOVQ rows_base+24(FP), SI; MOVQ rows_len+32(FP), CX; LEAQ ·SetBits(SB), R11; XORL DX, DX
#define KEEP8(i) VPMOVZXBD (R11)(R8*8), Y2; VPERMD (4*i)(SI)(AX*4), Y2, Y2; VMOVDQU Y2, (DI)(DX*4); POPCNTL R8, R8; ADDQ R8, DX

// These are for TOTAL, which folds the four long numbers of a register into one.
#define ADD64(a, b, y) VPADDQ a, b, y
#define MIN64(a, b, y) VPCMPGTQ a, b, Y14; VBLENDVPD Y14, a, b, y
#define TOTAL(fold, y, into) VPERMQ $0x4e, y, Y0; fold(y, Y0, Y0); VPSHUFD $0x4e, Y0, Y1; fold(Y1, Y0, Y0); VMOVQ X0, into

// STORE_SUM makes Sum k at DI from the sum of upper halves in R8, and that of whole values in R9,
// which wraps around.
#define STORE_SUM(k) MOVQ R8, (k*Sum__size+Sum_Upper)(DI); SHLQ $32, R8; SUBQ R8, R9; MOVQ R9, (k*Sum__size+Sum_Lower)(DI)
