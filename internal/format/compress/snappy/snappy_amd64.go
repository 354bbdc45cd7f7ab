//go:build !purego

package snappy

import "golang.org/x/sys/cpu"

var (
	hasVectors     = cpu.X86.HasAVX2
	hasWideVectors = hasVectors && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI && cpu.X86.HasPOPCNT
)

// makePlan plans src, which is not empty and is followed by margin bytes.
//
//go:noescape
func makePlan(p *plan, src []byte)

// follow decodes from src[read] to dst[written]. It stops at the start of an element,
// once it has passed the end of either or has met one that is rare or bad. Both
// are followed by margin bytes.
//
//go:noescape
func follow(p *plan, dst, src []byte, read, written int) (nowRead, nowWritten int)

// makeList lists the copies of src, which is as for makePlan, and counts them.
//
//go:noescape
func makeList(l *list, src []byte) (copies int)

// prepareMoves completes a list. A copy from further back than reach will be checked.
//
//go:noescape
func prepareMoves(l *list, copies, reach int)

// followList is like follow, for a list and from the start of src.
//
//go:noescape
func followList(l *list, copies int, dst, src []byte, written int) (read, nowWritten int)
