package formattest

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// MixedBytes returns stretches of data that compress in different ways: text, columns
// of numbers, noise, rare bytes among common ones, and repeats from near and far.
func MixedBytes(random *rand.Rand, size int) []byte {
	data := []byte{0}
	for len(data) < size {
		kind, back := random.IntN(6), 1+random.IntN(min(len(data), 1<<random.IntN(18)))
		for i := range 1 << random.IntN(11) {
			switch kind {
			case 0:
				data = fmt.Appendf(data, "row %d\n", random.IntN(back))
			case 1:
				data = binary.LittleEndian.AppendUint64(data, uint64(back+i))
			case 2:
				data = binary.LittleEndian.AppendUint64(data, random.Uint64N(100_000))
			case 3:
				data = append(data, byte(random.Uint32()))
			case 4:
				data = append(data, byte(4*random.ExpFloat64()))
			default:
				data = append(data, data[len(data)-back])
			}
		}
	}
	return data[:size]
}
