package simd

// Outcomes are a set of the ways in which a value can compare with a limit.
type Outcomes uint8

// NaN is Greater than any limit.
const (
	Less Outcomes = 1 << iota
	Equal
	Greater
)

// Select writes to dst those of the first few of some rising rows whose values compare as
// wanted. It returns how many it has looked at, and kept. The rest, which is all without
// AVX2, are for the caller's own loop.
func Select[T int64 | float64](dst, rows []uint32, values []T, limit T, wanted Outcomes) (done, kept int) {
	if !Available {
		return 0, 0
	}
	var gathered [256]T
	for len(rows)-done >= 16 {
		some, own := rows[done:done+min(len(rows)-done, len(gathered))&^15], gathered[:]
		if len(rows) == len(values) {
			own = values[done:]
		} else if !Gather(own, values, some) {
			break
		}
		switch room := dst[kept:][:len(some)]; any(limit).(type) {
		case int64:
			kept += selectInts(room, some, View[int64](own), int64(limit), int(wanted))
		case float64:
			kept += selectFloats(room, some, View[float64](own), float64(limit), int(wanted))
		}
		done += len(some)
	}
	return done, kept
}

// SelectTexts is like [Select] for being equal, or else unequal, to a text of up to eight
// bytes, which are the low ones of word. It stops short of a text that starts within eight
// bytes of the end of data.
func SelectTexts(dst, rows, bounds []uint32, data []byte, word uint64, length int, unequal bool) (done, kept int) {
	if !Available || len(data) < 8 || len(data) >= 1<<31 {
		return 0, 0
	}
	var gathered [256][2]uint32
	for pairs := Pairs(bounds); len(rows)-done >= 16; {
		some, own := rows[done:done+min(len(rows)-done, len(gathered))&^15], gathered[:]
		if len(rows) == len(pairs) {
			own = pairs[done:]
		} else if !Gather(own, pairs, some) {
			break
		}
		seen, n := selectTexts(dst[kept:][:len(some)], some, own, data, word, ^uint64(0)>>(64-8*length), length, -int(bit(unequal)))
		if done, kept = done+seen, kept+n; seen < len(some) {
			break
		}
	}
	return done, kept
}

// RankFloats turns the first few floats into numbers that sort as they do, with -0 as 0 and
// any NaN as the given one. It returns how many. The rest are for the caller's own loop.
func RankFloats(dst []int64, floats []float64, nan float64) int {
	if !Available {
		return 0
	}
	return rankFloats(dst, floats[:len(dst)], nan)
}
