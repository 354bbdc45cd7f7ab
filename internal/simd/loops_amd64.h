// Every loop counts AX up to CX, in steps of sixteen.
#define START ANDQ $-16, CX; XORL AX, AX; TESTQ CX, CX; JZ done; PCALIGN $32
#define AGAIN ADDQ $16, AX; CMPQ AX, CX; JB next

// LOAD_PLACES loads Z0 from BX, and ends the loop unless all are below Z15.
#define LOAD_PLACES VMOVDQU32 (BX)(AX*4), Z0; VPCMPUD $5, Z15, Z0, K1; KORTESTW K1, K1; JNZ done

// TOTAL adds up the eight numbers of a register.
#define TOTAL(add, z, into) \
	VALIGNQ $4, z, z, Z0; add z, Z0, Z0;   \
	VEXTRACTI128 $1, Y0, X1; add X1, X0, X0; \
	VPSHUFD $0xee, X0, X1; add X1, X0, X0;   \
	VMOVQ X0, into

// COUNT_K1 adds the bits of K1 to DX.
#define COUNT_K1 KMOVW K1, R8; POPCNTL R8, R8; ADDQ R8, DX

// KEEP_K1 appends to the DX rows at DI those at SI that K1 has.
#define KEEP_K1 VMOVDQU32 (SI)(AX*4), Z1; VPCOMPRESSD Z1, K1, Z1; VMOVDQU32 Z1, (DI)(DX*4); COUNT_K1
