//go:build !amd64 || purego

package dense

func knownTexts(_ []int64, first int, _ []byte, _ []uint32, _ []piece, _ uint) int { return first }
