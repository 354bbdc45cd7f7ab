package scan

// MayContain sets dst[i] to 0 if the text between the i-th pair of bounds is sure to
// lack part, and else to 1. It looks for three of part's bytes in their places. Without
// AVX2 it is sure of nothing.
func MayContain(dst []int64, data []byte, bounds []uint32, part []byte) {
	if !hasVectors || len(part) == 0 || len(dst) == 0 {
		for i := range dst {
			dst[i] = 1
		}
		return
	}
	searchVectors(dst, data[:cap(data)], bounds[:2*len(dst)], part)
}
