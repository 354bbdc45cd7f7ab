// Package vlong writes and reads Hadoop's variable-length integers, which are the
// lengths in its files and the contents of a VIntWritable or VLongWritable.
//
// An integer from -112 to 127 is one byte. Any other starts with a byte that gives
// its sign and how many big-endian bytes follow.
package vlong

import "math/bits"

// Append appends v.
func Append(dst []byte, v int64) []byte {
	if v >= -112 && v <= 127 {
		return append(dst, byte(v))
	}
	lead := -112
	if v < 0 {
		v, lead = ^v, -120
	}
	size := (bits.Len64(uint64(v)) + 7) / 8
	dst = append(dst, byte(lead-size))
	for size--; size >= 0; size-- {
		dst = append(dst, byte(v>>(8*size)))
	}
	return dst
}

// Size returns the size of the integer that starts with first.
func Size(first byte) int {
	switch lead := int(int8(first)); {
	case lead >= -112:
		return 1
	case lead >= -120:
		return -111 - lead
	default:
		return -119 - lead
	}
}

// Consume returns the integer that data starts with, and its size, which is 0 if
// data is too short.
func Consume(data []byte) (v int64, size int) {
	if len(data) == 0 {
		return 0, 0
	}
	if size = Size(data[0]); size == 1 {
		return int64(int8(data[0])), 1
	}
	if size > len(data) {
		return 0, 0
	}
	for _, b := range data[1:size] {
		v = v<<8 | int64(b)
	}
	if int8(data[0]) < -120 {
		v = ^v
	}
	return v, size
}
