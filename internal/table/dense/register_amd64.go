//go:build !purego

package dense

// knownTexts does what extendByTexts does, from row first on and as long as texts
// are short, registered and not at the end of data. It returns the row that is not.
//
//go:noescape
func knownTexts(numbers []int64, first int, data []byte, bounds []uint32, slots []piece, shift uint) int
