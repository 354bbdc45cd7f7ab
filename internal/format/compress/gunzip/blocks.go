package gunzip

import (
	"encoding/binary"
	"slices"
)

func (t *tokenizer) startBlock() {
	const stored, fixed, dynamic = 0, 1, 2
	t.final, t.next = t.take(1) == 1, symbols
	switch t.take(2) {
	case stored:
		t.align()
		if t.next, t.left = storedBytes, t.take(16); t.take(16) != t.left^0xffff {
			t.fail(errDeflate)
		} else if t.left == 0 {
			t.endBlock()
		}
	case fixed:
		t.useFixedCodes()
	case dynamic:
		t.readCodes()
	default:
		t.fail(errDeflate)
	}
}

func (t *tokenizer) endBlock() {
	if t.next = blockHeader; t.final {
		t.next = streamTrailer
	}
}

// useFixedCodes keeps them from block to block: a log that is flushed at each line has one for each.
func (t *tokenizer) useFixedCodes() {
	if !t.fixed {
		sizes := func(size uint8, n int) []uint8 { return slices.Repeat([]uint8{size}, n) }
		t.useCodes(slices.Concat(sizes(8, 144), sizes(9, 112), sizes(7, 24), sizes(8, 8)), sizes(5, 32))
		t.fixed = true
	}
}

// readCodes reads the size of each symbol's code. These have a code of their own.
func (t *tokenizer) readCodes() {
	t.fixed = false
	lengths, distances, given := t.take(5)+257, t.take(5)+1, t.take(4)+4
	order := [sizeSymbols]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var sizeSizes [sizeSymbols]uint8
	for _, symbol := range order[:given] {
		sizeSizes[symbol] = uint8(t.take(3))
	}
	if lengths > lengthSymbols || distances > distanceSymbols || !t.table.build(&sizeCode, sizeSizes[:]) {
		t.fail(errDeflate)
	}
	sizes := make([]uint8, 0, lengthSymbols+distanceSymbols)
	// Two codes have only so many strings of maxSize bits to share out. That soon ends a wrong guess.
	for unused := 2 << maxSize; len(sizes) < lengths+distances && unused >= 0 && t.err == nil; {
		size, times := t.takeSizes(sizes)
		for range times {
			sizes = append(sizes, size)
		}
		if size > 0 {
			unused -= times << (maxSize - size)
		}
	}
	if len(sizes) != lengths+distances || sizes[endOfBlock] == 0 {
		t.fail(errDeflate)
		return
	}
	t.useCodes(sizes[:lengths], sizes[lengths:])
}

func (t *tokenizer) takeSizes(earlier []uint8) (size uint8, times int) {
	e := t.lookUp(toSizes)
	t.take(e.taken())
	switch symbol := uint8(e >> valueField); {
	case e == invalidEntry:
	case symbol < 16:
		return symbol, 1
	case symbol == 16 && len(earlier) > 0:
		return earlier[len(earlier)-1], 3 + t.take(2)
	case symbol == 17:
		return 0, 3 + t.take(3)
	case symbol == 18:
		return 0, 11 + t.take(7)
	}
	t.fail(errDeflate)
	return 0, 0
}

func (t *tokenizer) useCodes(lengthSizes, distanceSizes []uint8) {
	if !t.table.build(&lengthCode, lengthSizes) || !t.table.build(&distanceCode, distanceSizes) {
		t.fail(errDeflate)
	}
}

func (t *tokenizer) lookUp(l link) entry { return t.table.entries(l)[t.peek(l.width())] }

// readSymbols leaves to the assembly all that it will take, and then completes a token.
func (t *tokenizer) readSymbols() {
	l := toLengths
	if Available {
		l = readCommonSymbols(t)
	}
	for l > toBroken {
		e := t.lookUp(l)
		written := uint32(e>>valueField) + uint32(t.take(e.taken())>>e.size())
		if t.err != nil {
			break
		}
		t.tokens = binary.LittleEndian.AppendUint32(t.tokens, written)[:len(t.tokens)+e.advance()]
		if l = e.link(); l == toLengths {
			return
		}
	}
	if t.tokens = t.tokens[:len(t.tokens)&^(tokenSize-1)]; l == toEnded {
		t.endBlock()
	} else {
		t.fail(errDeflate)
	}
}
