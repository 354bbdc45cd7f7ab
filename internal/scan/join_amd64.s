//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "members_amd64.h"

// Moves of 32 bytes run past the end of each piece, and the next piece overwrites that.
// DI is where the cell starts, BX its column and DX its row.

// func joinVectors(nibbles *[2][16]byte, out []byte, columns []Cells, row, column, rows int) (written, nextRow, nextColumn int)
TEXT ·joinVectors(SB), NOSPLIT, $0-104
	MOVQ   nibbles+0(FP), AX
	LOAD_SET
	MOVQ   out_base+8(FP), DI
	MOVQ   out_len+16(FP), R13
	LEAQ   -(const_Slack+1)(DI)(R13*1), R13
	MOVQ   row+56(FP), DX
	MOVQ   column+64(FP), R12
	IMUL3Q $Cells__size, R12, BX
	ADDQ   columns_base+32(FP), BX

cell:
	MOVQ    Cells_Bounds(BX), AX
	TESTQ   AX, AX
	JZ      done
	MOVL    (AX)(DX*8), SI
	MOVL    4(AX)(DX*8), CX
	SUBL    SI, CX
	MOVQ    Cells_Nulls(BX), AX
	MOVBLZX (AX)(DX*1), AX
	LEAL    -1(AX), R9                  // all ones unless it is null
	ANDL    R9, SI
	ANDL    R9, CX
	LEAQ    (AX)(AX*2), AX
	MOVQ    Cells_Leads(BX)(AX*8), R10
	MOVQ    (Cells_Leads+8)(BX)(AX*8), R11

	LEAQ const_Slack(SI)(CX*1), AX
	CMPQ AX, (Cells_Data+16)(BX)
	JA   done
	LEAQ (DI)(R11*1), R8                // where the text goes
	LEAQ (R8)(CX*1), R14                // and where it ends
	CMPQ R14, R13
	JA   done
	ADDQ Cells_Data(BX), SI
	XORL AX, AX

lead:
	VMOVDQU (R10)(AX*1), Y0
	VMOVDQU Y0, (DI)(AX*1)
	ADDQ    $32, AX
	CMPQ    AX, R11
	JB      lead

	CMPB Cells_Checked(BX), $0
	JNE  checked

unchecked:
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (R8)
	ADDQ    $32, SI
	ADDQ    $32, R8
	CMPQ    R8, R14
	JB      unchecked

moved:
	MOVB    $'"', (R14)
	MOVBLZX Cells_Closed(BX), AX
	ANDL    R9, AX
	LEAQ    (R14)(AX*1), DI
	ADDQ    $Cells__size, BX
	INCQ    R12
	CMPQ    R12, columns_len+40(FP)
	JB      cell
	XORL    R12, R12
	MOVQ    columns_base+32(FP), BX
	INCQ    DX
	CMPQ    DX, rows+72(FP)
	JB      cell

done:
	SUBQ out_base+8(FP), DI
	MOVQ DI, written+80(FP)
	MOVQ DX, nextRow+88(FP)
	MOVQ R12, nextColumn+96(FP)
	VZEROUPPER
	RET

checked:
	LEAQ  -1(CX), AX
	TESTL R9, AX
	JS    done       // empty, and not null

more:
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (R8)
	MEMBERS(0, AX)
	CMPQ    CX, $32
	JBE     last
	TESTL   AX, AX
	JNZ     done
	ADDQ    $32, SI
	ADDQ    $32, R8
	SUBQ    $32, CX
	JMP     more

last:
	TZCNTL AX, AX
	CMPL   AX, CX
	JAE    moved
	JMP    done
