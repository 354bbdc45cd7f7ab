package shuffle

import "encoding/binary"

// In a bucket, a record is the length of its key as a varint, the key, and the
// same for its value.

// maxRecord is the size of the largest key and value, together.
const maxRecord = 1 << 30

// recordOverhead is the most that the two lengths take.
const recordOverhead = 2 * binary.MaxVarintLen32

// field returns where the key or value whose length stands at data[at] starts
// and ends. The end is past len(data) if the field is not all there.
func field(data []byte, at int) (start, end int) {
	// Unlike binary.Uvarint with its checks, this is small enough to be inlined.
	for shift := 0; at < len(data); shift += 7 {
		b := data[at]
		at++
		if end |= int(b&0x7f) << (shift & 63); b < 0x80 {
			return at, at + end
		}
	}
	return len(data) + 1, len(data) + 1
}
