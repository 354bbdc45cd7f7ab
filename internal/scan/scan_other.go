//go:build !amd64 || purego

package scan

const hasVectors = false

func scanVectors(*[2][16]byte, []uint32, []byte, uint32, uint8, uint8) int {
	panic("scan: no vector code for this processor")
}
