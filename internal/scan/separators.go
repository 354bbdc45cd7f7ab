package scan

// A Tally is what [Separators] saw on its way.
type Tally struct {
	Specials int  // line feeds, carriage returns and quotes
	High     bool // whether some byte is not ASCII
}

// Separators appends the index of every delimiter and line feed in data. It is
// all that delimited text needs if the tally shows no other special bytes. It may
// overwrite the spare capacity of dst.
func Separators(dst []uint32, data []byte, delimiter, quote byte) (_ []uint32, tally Tally) {
	for at := 0; at < len(data); {
		chunk, separate := data[at:min(at+stride, len(data))], separateBytes
		if hasVectors && len(chunk) >= 64 {
			if chunk, separate = chunk[:len(chunk)&^63], separateVectors; hasWide {
				separate = separateWide
			}
		}
		dst = withRoom(dst, len(data)-at)
		found, specials, high := separate(dst[len(dst):cap(dst)], chunk, uint32(at), delimiter, quote)
		dst, tally, at = dst[:len(dst)+found], Tally{tally.Specials + specials, tally.High || high}, at+len(chunk)
	}
	return dst, tally
}

// separateBytes is the portable twin of separateVectors.
func separateBytes(out []uint32, data []byte, base uint32, delimiter, quote byte) (found, specials int, high bool) {
	const separates, special = 1, 2
	var kinds [256]uint8
	kinds[delimiter], kinds['\n'], kinds['\r'] = separates, separates|special, special
	kinds[quote] |= special
	var seen byte
	for i, b := range data {
		out[found] = base + uint32(i)
		found, specials, seen = found+int(kinds[b]&separates), specials+int(kinds[b]/special), seen|b
	}
	return found, specials, seen >= 0x80
}

// Between sets a start and an end in bounds for the text between each chosen mark
// and the next. The choices must rise. It reports whether some text is empty.
func Between(bounds, marks, chosen []uint32) (anyEmpty bool) {
	done := 0
	if hasVectors && len(chosen) >= 4 {
		done = len(chosen) &^ 3
		_, _ = marks[chosen[done-1]+1], bounds[2*done-1]
		anyEmpty = betweenVectors(bounds, marks, chosen[:done])
	}
	return betweenEach(bounds[2*done:], marks, chosen[done:]) || anyEmpty
}

// betweenEach is the portable twin of betweenVectors.
func betweenEach(bounds, marks, chosen []uint32) (anyEmpty bool) {
	var short uint32
	for i, mark := range chosen {
		around, field := marks[mark:int(mark)+2], bounds[2*i:2*i+2]
		start, end := around[0]+1, around[1]
		field[0], field[1] = start, end
		short |= end - start - 1
	}
	return int32(short) < 0
}
