package compress

import (
	"encoding/binary"
	"io"
	"slices"
)

// A bitWindow holds part of a bzip2 file and addresses it by bit, counted from
// the start of the file. It reads more as needed.
type bitWindow struct {
	input io.Reader
	start int64 // the byte of the file that data begins with
	data  []byte
	ended bool
	fault error // why it ended, if not at the end of the file
}

// has reports whether the file has every bit before end.
func (w *bitWindow) has(end int64) bool {
	for (w.start+int64(len(w.data)))*8 < end {
		if w.ended {
			return false
		}
		w.data = slices.Grow(w.data, 64<<10)
		n, err := w.input.Read(w.data[len(w.data):][:64<<10])
		w.data = w.data[:len(w.data)+n]
		if w.ended = err != nil; err != io.EOF {
			w.fault = err
		}
	}
	return true
}

// at returns up to 56 bits, or zero if the file ends first.
func (w *bitWindow) at(bit int64, count int) uint64 {
	if !w.has(bit + int64(count)) {
		return 0
	}
	return w.word(bit/8) << (bit % 8) >> (64 - count)
}

// word returns the eight bytes at offset, with zeros for those not held.
func (w *bitWindow) word(offset int64) uint64 {
	rest := w.data[offset-w.start:]
	if len(rest) >= 8 {
		return binary.BigEndian.Uint64(rest)
	}
	var padded [8]byte
	copy(padded[:], rest)
	return binary.BigEndian.Uint64(padded[:])
}

func (w *bitWindow) discardBefore(bit int64) {
	w.data = w.data[bit/8-w.start:]
	w.start = bit / 8
}

// findMark returns the first bit in [from, to) at which a mark starts.
func (w *bitWindow) findMark(from, to int64) (bit int64, found bool) {
	for offset := from / 8; offset*8 < to && w.has(offset*8+markBits); offset++ {
		w.has(offset*8 + 64)
		word := w.word(offset)
		for shift := range int64(8) {
			if bit = offset*8 + shift; isMark(word<<shift>>(64-markBits)) && bit >= from && bit < to && w.has(bit+markBits) {
				return bit, true
			}
		}
	}
	return 0, false
}

// appendAsStream appends a whole stream that holds only the block in the bits
// from start to end. Such a stream's checksum is that of its block.
func (w *bitWindow) appendAsStream(dst []byte, start, end int64) []byte {
	dst = append(dst, "BZh9"...)
	var pending uint64
	var pendingBits int
	put := func(bits uint64, count int) {
		pending = pending<<count | bits
		for pendingBits += count; pendingBits >= 8; pendingBits -= 8 {
			dst = append(dst, byte(pending>>(pendingBits-8)))
		}
	}
	for bit := start; bit < end; bit += markBits {
		count := int(min(end-bit, markBits))
		put(w.at(bit, count), count)
	}
	put(trailerMark, markBits)
	put(w.at(start+markBits, checksumBits), checksumBits)
	put(0, 7)
	return dst
}
