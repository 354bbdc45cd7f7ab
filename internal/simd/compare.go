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
// AVX-512, are for the caller's own loop.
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
