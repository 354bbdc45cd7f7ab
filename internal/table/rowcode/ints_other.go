//go:build !amd64 || purego

package rowcode

const hasAssembly, noAssembly = false, "rowcode: no assembly for this processor"

func putIntsAssembly([]byte, []uint32, []int64, int64) int      { panic(noAssembly) }
func getIntsAssembly([]int64, int, []byte, []uint32, int64) int { panic(noAssembly) }
