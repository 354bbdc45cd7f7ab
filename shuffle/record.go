package shuffle

import "encoding/binary"

// In a bucket, a record is the length of its key as a varint, the key, and the
// same for its value.

// MaxRecord is the size of the largest key and value, together.
const MaxRecord = 1 << 30

// recordOverhead is the most that the two lengths take.
const recordOverhead = 2 * binary.MaxVarintLen32

// field returns where the key or value whose length stands at data[at] starts
// and ends. The end is past len(data) if the field is not all there.
func field(data []byte, at int) (start, end int) {
	if at < len(data) && data[at] < 0x80 {
		return at + 1, at + 1 + int(data[at])
	}
	return longField(data, at)
}

func longField(data []byte, at int) (start, end int) {
	length, size := binary.Uvarint(data[min(at, len(data)):])
	if size <= 0 {
		return len(data) + 1, len(data) + 1
	}
	return at + size, at + size + int(length)
}
