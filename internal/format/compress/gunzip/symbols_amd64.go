//go:build !purego

package gunzip

import "golang.org/x/sys/cpu"

// Available says whether this processor runs the assembly.
var Available = cpu.X86.HasBMI2

// readCommonSymbols reads symbols until the output is full, the input has less than
// a word, or the next symbol is not in the tables or is bad.
//
//go:noescape
func readCommonSymbols(r *Reader)
