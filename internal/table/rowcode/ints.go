package rowcode

// PutInts adds numbers[i]^flip to the end of record i, which must have room for
// IntBytes more.
func PutInts(data []byte, bounds []uint32, numbers []int64, flip int64) {
	numbers, done := numbers[:len(bounds)/2], 0
	if hasAssembly {
		done = putIntsAssembly(data, bounds, numbers, flip)
	}
	putEachInt(data, bounds[2*done:], numbers[done:], flip)
}

func putEachInt(data []byte, bounds []uint32, numbers []int64, flip int64) {
	for i, x := range numbers {
		at := uint(bounds[2*i+1])
		bounds[2*i+1] += putInt((*[IntBytes]byte)(data[at:at+IntBytes]), x^flip)
	}
}

// GetInts reads the number at each of the places in data, and moves the place past
// it. Number i, flipped, goes to dst[i*stride]. There must be room for IntBytes at each
// place. It stops at the first null, and returns how many it has read.
func GetInts(dst []int64, stride int, data []byte, places []uint32, flip int64) (done int) {
	if hasAssembly && len(places) > 0 {
		done = getIntsAssembly(dst[:(len(places)-1)*stride+1], stride, data, places, flip)
	}
	if done == len(places) {
		return done
	}
	return done + getEachInt(dst[done*stride:], stride, data, places[done:], flip)
}

func getEachInt(dst []int64, stride int, data []byte, places []uint32, flip int64) (done int) {
	for i, at := range places {
		x, form := getInt((*[IntBytes]byte)(data[at : uint(at)+IntBytes]))
		if form.null {
			return i
		}
		dst[i*stride], places[i] = x^flip, at+form.size
	}
	return len(places)
}
