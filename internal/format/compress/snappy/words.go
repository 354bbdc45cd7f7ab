package snappy

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/s2"
)

// Encode returns src as a block, in dst's memory if that is enough.
func Encode(dst, src []byte) []byte {
	dst = slices.Grow(dst[:0], s2.MaxEncodedLen(len(src)))
	return s2.EncodeSnappy(dst[:cap(dst)], src)
}

// A WordEncoder compresses the blocks of one column of 8-byte numbers. Mostly all that
// repeats in those is their upper bytes, and looking for just that is several times as
// quick as searching at every byte. Now and then it tries whether that packs as well.
// Its zero value is ready to use.
type WordEncoder struct {
	blocks int
	low    uint // how many bytes of a word are not looked for; 0 to search everywhere
}

const (
	trialEvery = 32 // blocks
	mostLow    = 5  // a shorter copy than of the other 3 bytes takes more room than they do
)

// Encode is like the function [Encode]. The words must end where src does.
func (e *WordEncoder) Encode(dst, src []byte) []byte {
	if e.blocks++; e.blocks%trialEvery == 2 { // a column of one block would not repay a trial
		dst = Encode(dst, src)
		best := len(dst) + len(dst)/32
		e.low = 0
		for low := uint(1); low < mostLow; low++ {
			if dst = encodeWords(dst, src, low); len(dst) < best {
				e.low, best = low, len(dst)
			}
		}
	}
	if e.low == 0 {
		return Encode(dst, src)
	}
	return encodeWords(dst, src, e.low)
}

// encodeWords gives each word as a literal of its lower bytes, and a copy of the rest
// from the last word that was like it above its low bytes.
func encodeWords(dst, src []byte, low uint) []byte {
	const word, tableBits = 8, 13
	head := min(len(src), word+len(src)%word)
	dst = binary.AppendUvarint(slices.Grow(dst[:0], len(src)+len(src)/word+4*word), uint64(len(src)))
	if head > 0 {
		dst = append(append(dst, byte(head-1)<<2), src[:head]...)
	}
	var seen [1 << tableBits]uint16 // where, but for multiples of 64 KB, as an offset has 16 bits
	room, end := dst[:cap(dst)], len(dst)
	for at := head; at+word <= len(src); at += word {
		value := binary.LittleEndian.Uint64(src[at:])
		slot := &seen[value>>(8*low&63)*0x9e3779b97f4a7c15>>(64-tableBits)]
		offset := max(int(uint16(at)-*slot), word)
		*slot = uint16(at)
		differing := (bits.Len64(value^binary.LittleEndian.Uint64(src[at-offset:])) + 7) / 8

		out := (*[2 * word]byte)(room[end : end+2*word])
		binary.LittleEndian.PutUint64(out[1:], value)
		if differing > mostLow {
			out[0], end = (word-1)<<2, end+1+word
			continue
		}
		out[0] = byte(differing-1) << 2
		length, size := word-differing, differing+min(differing, 1)
		near := (offset - 2048) & (3 - length) >> 63 // all ones if a copy1 will do
		element := (offset&255<<8|offset>>8<<5|(length-4)<<2|copy1)&near | (offset<<8|(length-1)<<2|copy2)&^near
		binary.LittleEndian.PutUint32(out[size&7:], uint32(element))
		end += size + 3 + near
	}
	return room[:end]
}
