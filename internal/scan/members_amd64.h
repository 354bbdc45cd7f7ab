// MEMBERS sets mask to one bit for each of the 32 bytes at offset(SI). A shuffle
// gives zero for a byte whose top bit is set, so each half of the table answers
// only for its own 128 bytes.
#define MEMBERS(offset, mask) \
	VMOVDQU   offset(SI), Y0 \
	VPXOR     Y0, Y11, Y1    \
	VPSRLW    $4, Y0, Y2     \
	VPSHUFB   Y0, Y8, Y0     \
	VPSHUFB   Y1, Y9, Y1     \
	VPAND     Y2, Y12, Y2    \
	VPOR      Y0, Y1, Y0     \
	VPSHUFB   Y2, Y10, Y2    \
	VPAND     Y0, Y2, Y0     \
	VPCMPEQB  Y0, Y2, Y0     \
	VPMOVMSKB Y0, mask

#define BROADCAST(value, x, y) \
	MOVQ         value, AX \
	VMOVQ        AX, x     \
	VPBROADCASTQ x, y

// LOAD_SET prepares MEMBERS for the nibbles at AX.
#define LOAD_SET \
	VBROADCASTI128 (AX), Y8 \
	VBROADCASTI128 16(AX), Y9 \
	BROADCAST($0x8040201008040201, X10, Y10) \
	BROADCAST($0x8080808080808080, X11, Y11) \
	BROADCAST($0x0f0f0f0f0f0f0f0f, X12, Y12)
