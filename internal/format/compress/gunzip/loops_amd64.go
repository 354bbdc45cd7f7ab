//go:build !purego

package gunzip

import "golang.org/x/sys/cpu"

// Available says whether this processor runs the assembly.
var Available = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// readCommonSymbols follows entries until the block ends or is broken, or little is left
// of the input or of the room. It returns the link to go on with.
//
//go:noescape
func readCommonSymbols(t *tokenizer) link

// expandSound expands tokens up to end, until the output is full or a match reaches too far.
//
//go:noescape
func expandSound(r *Reader, end int)
