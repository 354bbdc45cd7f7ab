//go:build !purego

package rowcode

import "golang.org/x/sys/cpu"

// hasAssembly stands for LZCNT too, which every processor with these has.
var hasAssembly = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

// putIntsAssembly is putEachInt. It returns how many records had room.
//
//go:noescape
func putIntsAssembly(data []byte, bounds []uint32, numbers []int64, flip int64) (done int)

// getIntsAssembly is getEachInt. It also stops at a number that lacks room.
//
//go:noescape
func getIntsAssembly(dst []int64, stride int, data []byte, places []uint32, flip int64) (done int)
