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

const word = 8

// encodeWords gives each word as a literal of its lower bytes, and a copy of the rest
// from the last word that was like it above its low bytes.
func encodeWords(dst, src []byte, low uint) []byte {
	head := min(len(src), word+len(src)%word)
	dst = binary.AppendUvarint(slices.Grow(dst[:0], len(src)+len(src)/word+5*word), uint64(len(src)))
	if head > 0 {
		dst = append(append(dst, byte(head-1)<<2), src[:head]...)
	}
	var seen lastSeen
	var matches [256]match
	for at := head; at < len(src); at += len(matches) * word {
		some := matches[:min(len(matches), (len(src)-at)/word)]
		seen.find(some, slices.Clip(src), at, ^uint64(0)<<(8*low))
		dst = dst[:len(dst)+putWords(dst[len(dst):cap(dst)], src[at:], some)]
	}
	return dst
}

// A match is how far back a word is, and in how many low bytes it differs.
type match struct{ offset, differing uint16 }

// lastSeen has places by hash, but for multiples of 64 KB, as an offset has 16 bits.
type lastSeen [1 << 13]uint16

func (seen *lastSeen) find(matches []match, src []byte, at int, upper uint64) {
	for i := range matches {
		value := binary.LittleEndian.Uint64(src[at : at+word])
		slot := &seen[value&upper*0x9e3779b97f4a7c15>>(64-13)]
		offset := max(uint16(at)-*slot, word)
		from := at - int(offset)
		*slot, at = uint16(at), at+word
		matches[i] = match{offset, uint16(bits.Len64(value^binary.LittleEndian.Uint64(src[from:from+word]))+7) / 8}
	}
}

// A wordForm is the elements for a word, without the offset. That is multiplied to put
// its high byte where the kind of copy has it.
type wordForm struct {
	literalTag, copyTag uint8
	copyAt, size        uint8
	highByte            uint32
}

// wordForms is by the differing bytes, plus 16 if the offset is too large for a copy1.
var wordForms = func() (forms [32]wordForm) {
	for i := range forms {
		differing := uint8(i % 16)
		length, copyAt := word-differing, differing+min(differing, 1)
		switch {
		case differing > mostLow:
			forms[i] = wordForm{literalTag: (word - 1) << 2, copyAt: 1 + word, size: 1 + word}
		case i < 16 && length >= 4:
			forms[i] = wordForm{(differing - 1) << 2, (length-4)<<2 | copy1, copyAt, copyAt + 2, 1 << 5}
		default:
			forms[i] = wordForm{(differing - 1) << 2, (length-1)<<2 | copy2, copyAt, copyAt + 3, 1 << 16}
		}
	}
	return forms
}()

func putWords(dst, src []byte, matches []match) (end int) {
	dst, src = slices.Clip(dst), slices.Clip(src)
	for i, m := range matches {
		offset := uint32(m.offset)
		form := &wordForms[(uint32(m.differing)|(2047-offset)>>31<<4)%32]
		out := (*[3 * word]byte)(dst[end : end+3*word])
		out[0] = form.literalTag
		binary.LittleEndian.PutUint64(out[1:], binary.LittleEndian.Uint64(src[i*word:i*word+word]))
		binary.LittleEndian.PutUint32(out[form.copyAt%16:], uint32(form.copyTag)|offset&255<<8|offset>>8*form.highByte)
		end += int(form.size)
	}
	return end
}
