//go:build !purego

package snappy

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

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
