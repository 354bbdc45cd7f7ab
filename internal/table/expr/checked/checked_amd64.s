//go:build !purego

#include "textflag.h"

// EACH runs compute on four numbers at a time, and leaves in AX how many are done.
// compute takes Y0 and Y1, gives Y2, and sets a sign bit in Y3 to stop.
#define EACH(compute) \
	MOVQ out_base+0(FP), DI; \
	MOVQ out_len+8(FP), CX;  \
	MOVQ xs_base+24(FP), SI; \
	MOVQ ys_base+48(FP), DX; \
	XORL AX, AX;             \
	ANDQ $-4, CX;            \
	JZ   done;               \
next:                        \
	VMOVDQU (SI)(AX*8), Y0;  \
	VMOVDQU (DX)(AX*8), Y1;  \
	compute;                 \
	VTESTPD Y3, Y3;          \
	JNZ     done;            \
	VMOVDQU Y2, (DI)(AX*8);  \
	ADDQ    $4, AX;          \
	CMPQ    AX, CX;          \
	JB      next;            \
done:                        \
	VZEROUPPER

#define ADD \
	VPADDQ Y1, Y0, Y2; \
	VPXOR  Y2, Y0, Y0; \
	VPXOR  Y2, Y1, Y1; \
	VPAND  Y1, Y0, Y3

// func addVectors(out, xs, ys []int64) int
TEXT ·addVectors(SB), NOSPLIT, $0-80
	EACH(ADD)
	MOVQ AX, ret+72(FP)
	RET

#define SUBTRACT \
	VPSUBQ Y1, Y0, Y2; \
	VPXOR  Y0, Y1, Y1; \
	VPXOR  Y2, Y0, Y0; \
	VPAND  Y1, Y0, Y3

// func subtractVectors(out, xs, ys []int64) int
TEXT ·subtractVectors(SB), NOSPLIT, $0-80
	EACH(SUBTRACT)
	MOVQ AX, ret+72(FP)
	RET

// A number fits in 32 bits if adding 2^31 leaves its upper half clear.
#define MULTIPLY \
	VPMULDQ  Y1, Y0, Y2; \
	VPADDQ   Y7, Y0, Y0; \
	VPADDQ   Y7, Y1, Y1; \
	VPOR     Y1, Y0, Y0; \
	VPSRLQ   $32, Y0, Y0; \
	VPCMPGTQ Y4, Y0, Y3; \
	VPCMPGTQ Y5, Y2, Y0; \
	VPCMPGTQ Y2, Y6, Y1; \
	VPOR     Y0, Y3, Y3; \
	VPOR     Y1, Y3, Y3

// func multiplyVectors(out, xs, ys []int64, limit int64) int
TEXT ·multiplyVectors(SB), NOSPLIT, $0-88
	VPXOR        Y4, Y4, Y4
	MOVQ         limit+72(FP), AX
	VMOVQ        AX, X5
	VPBROADCASTQ X5, Y5
	VPSUBQ       Y5, Y4, Y6
	MOVL         $0x80000000, AX
	VMOVQ        AX, X7
	VPBROADCASTQ X7, Y7
	EACH(MULTIPLY)
	MOVQ         AX, ret+80(FP)
	RET

// A float less itself is NaN, unless it is finite.
#define FLOATS(op) op Y1, Y0, Y2; VSUBPD Y2, Y2, Y3; VCMPPD $3, Y3, Y3, Y3

// func addFloats(out, xs, ys []float64) int
TEXT ·addFloats(SB), NOSPLIT, $0-80
	EACH(FLOATS(VADDPD))
	MOVQ AX, ret+72(FP)
	RET

// func subtractFloats(out, xs, ys []float64) int
TEXT ·subtractFloats(SB), NOSPLIT, $0-80
	EACH(FLOATS(VSUBPD))
	MOVQ AX, ret+72(FP)
	RET

// func multiplyFloats(out, xs, ys []float64) int
TEXT ·multiplyFloats(SB), NOSPLIT, $0-80
	EACH(FLOATS(VMULPD))
	MOVQ AX, ret+72(FP)
	RET

// func divideFloats(out, xs, ys []float64) int
TEXT ·divideFloats(SB), NOSPLIT, $0-80
	EACH(FLOATS(VDIVPD))
	MOVQ AX, ret+72(FP)
	RET
