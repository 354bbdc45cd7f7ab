package snappy

import (
	"encoding/binary"
	"math/bits"
)

const (
	word    = 8
	mostLow = 4 // bytes of a word that are not looked for
)

// appendWords gives each word as a literal of its lower bytes, and a copy of the rest
// from the last word that was like it above its low bytes.
func appendWords(dst, src []byte, low uint) []byte {
	at, end := min(word, len(src)), len(src)&^(word-1)
	dst = appendLiteral(dst, src[:at])
	var seen lastSeen
	var offsets [256]uint16
	for at < end {
		some := offsets[:min(len(offsets), (end-at)/word)]
		room := dst[len(dst) : len(dst)+(1+word)*len(some)+2*word]
		if hasWordCode {
			findWords(some, &seen, src, at, ^uint64(0)<<(8*low))
			dst = dst[:len(dst)+putWords(room, src, at, some, &wordForms)]
		} else {
			findWordsInGo(some, &seen, src, at, ^uint64(0)<<(8*low))
			dst = dst[:len(dst)+putWordsInGo(room, src, at, some)]
		}
		at += word * len(some)
	}
	return appendLiteral(dst, src[at:])
}

// findWordsInGo sets, for each word from src[at] on, how far back one like it may be.
// In one loop with putWordsInGo, each look at the table would wait for the last write.
func findWordsInGo(offsets []uint16, seen *lastSeen, src []byte, at int, upper uint64) {
	for i := range offsets {
		offsets[i] = max(seen.swap(binary.LittleEndian.Uint64(src[at:at+word])&upper, at), word)
		at += word
	}
}

// A wordForm is the elements for a word, without its bytes and its offset.
type wordForm struct {
	literalTag, copyTag uint8
	copyAt, size        uint8
	highBits            uint32 // those of copyTag that take the top of the offset
}

// wordForms is by the equal upper bytes, times 2, plus 1 if the offset fits a copy1.
var wordForms = func() (forms [2 * (word + 1)]wordForm) {
	const shortest = 3 // a shorter copy takes more room than its bytes
	for i := range forms {
		length, near := uint8(i/2), i%2 == 1
		differing := word - length
		copyAt := differing + min(differing, 1)
		switch {
		case length < shortest:
			forms[i] = wordForm{literalTag: (word - 1) << 2, copyAt: 1 + word, size: 1 + word}
		case near && length >= 4:
			forms[i] = wordForm{(differing - 1) << 2, (length-4)<<2 | copy1, copyAt, copyAt + 2, 0xe0}
		default:
			forms[i] = wordForm{(differing - 1) << 2, (length-1)<<2 | copy2, copyAt, copyAt + 3, 0}
		}
	}
	return forms
}()

// far is the first offset that is too large for a copy1.
const far = 1 << 11

// putWordsInGo writes the elements for the words from src[at] on, and returns their size.
func putWordsInGo(dst, src []byte, at int, offsets []uint16) (end int) {
	for _, back := range offsets {
		offset, from := uint32(back), at-int(back)
		value := binary.LittleEndian.Uint64(src[at : at+word])
		equal := bits.LeadingZeros64(value^binary.LittleEndian.Uint64(src[from:from+word])) / 8
		form := &wordForms[2*uint32(equal)+(offset-far)>>31]
		out := (*[3 * word]byte)(dst[end : end+3*word])
		out[0] = form.literalTag
		binary.LittleEndian.PutUint64(out[1:], value)
		binary.LittleEndian.PutUint32(out[form.copyAt%16:], uint32(form.copyTag)|offset<<8|offset>>3&form.highBits)
		end, at = end+int(form.size), at+word
	}
	return end
}
