//go:build !purego

package snappy

import "golang.org/x/sys/cpu"

// Every processor that has these also has LZCNT.
var hasWordCode = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

// findWords is like findWordsInGo, for at least one word.
//
//go:noescape
func findWords(offsets []uint16, seen *lastSeen, src []byte, at int, upper uint64)

// putWords is like putWordsInGo, for at least one word.
//
//go:noescape
func putWords(dst, src []byte, at int, offsets []uint16, forms *[2 * (word + 1)]wordForm) int
