package gunzip

import "slices"

func (r *Reader) startBlock() {
	if r.final {
		r.readTrailer()
		return
	}
	const stored, fixed, dynamic = 0, 1, 2
	r.final, r.step = r.take(1) == 1, (*Reader).readSymbols
	switch r.take(2) {
	case stored:
		r.align()
		if r.step, r.left = (*Reader).readStored, r.take(16); r.take(16) != r.left^0xffff {
			r.fail(errDeflate)
		}
	case fixed:
		sizes := func(size uint8, n int) []uint8 { return slices.Repeat([]uint8{size}, n) }
		r.useCodes(slices.Concat(sizes(8, 144), sizes(9, 112), sizes(7, 24), sizes(8, 8)), sizes(5, 32))
	case dynamic:
		r.readCodes()
	default:
		r.fail(errDeflate)
	}
}

func (r *Reader) readStored() {
	if r.left == 0 {
		r.step = (*Reader).startBlock
		return
	}
	n := r.takeBytes(r.output[r.written:min(r.written+r.left, outputSize)])
	r.written, r.left = r.written+n, r.left-n
}

// readCodes reads the size of each symbol's code. These have a code of their own.
func (r *Reader) readCodes() {
	lengths, distances, given := r.take(5)+257, r.take(5)+1, r.take(4)+4
	order := [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var sizeSizes [len(order)]uint8
	for _, symbol := range order[:given] {
		sizeSizes[symbol] = uint8(r.take(3))
	}
	sizeCode := &r.distances // which is free until useCodes
	if lengths > lengthSymbols || distances > distanceSymbols || !sizeCode.assign(sizeSizes[:]) {
		r.fail(errDeflate)
	}
	sizes := make([]uint8, 0, lengthSymbols+distanceSymbols)
	for len(sizes) < lengths+distances && r.err == nil {
		var size uint8
		var times int
		switch symbol := r.takeSymbol(sizeCode); {
		case symbol < 16:
			size, times = uint8(symbol), 1
		case symbol == 16 && len(sizes) > 0:
			size, times = sizes[len(sizes)-1], 3+r.take(2)
		case symbol == 17:
			times = 3 + r.take(3)
		case symbol == 18:
			times = 11 + r.take(7)
		default:
			r.fail(errDeflate)
		}
		for range times {
			sizes = append(sizes, size)
		}
	}
	if len(sizes) != lengths+distances {
		r.fail(errDeflate)
		return
	}
	r.useCodes(sizes[:lengths], sizes[lengths:])
}

func (r *Reader) useCodes(lengthSizes, distanceSizes []uint8) {
	if !r.lengths.assign(lengthSizes) || !r.distances.assign(distanceSizes) {
		r.fail(errDeflate)
		return
	}
	r.lengths.tabulate(lengthBits, lengthEntry)
	r.distances.tabulate(distanceBits, distanceEntry)
}

// readSymbols leaves to the assembly all that it will take, and then reads one itself.
func (r *Reader) readSymbols() {
	if Available {
		if readCommonSymbols(r); r.written >= outputSize {
			return
		}
	}
	switch symbol := r.takeSymbol(&r.lengths); {
	case r.err != nil:
	case symbol < endOfBlock:
		r.output[r.written] = byte(symbol)
		r.written++
	case symbol == endOfBlock:
		r.step = (*Reader).startBlock
	default:
		length := r.takeNumber(lengthEntry(symbol))
		r.copyMatch(length, r.takeNumber(distanceEntry(r.takeSymbol(&r.distances))))
	}
}

func (r *Reader) takeNumber(e entry) int {
	if e&isNumber == 0 {
		r.fail(errDeflate)
	}
	return int(e>>16) + r.take(int(uint8(e)))
}

func (r *Reader) copyMatch(length, distance int) {
	from, end := r.written-distance, r.written+length
	if from < r.oldest {
		r.fail(errDeflate)
	}
	for r.written < end && r.err == nil { // a match may repeat its own output
		r.written += copy(r.output[r.written:end], r.output[from:r.written])
	}
}
