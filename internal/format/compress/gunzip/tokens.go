package gunzip

import "hash/crc32"

// A token has two halves of 16 bits. It is one of:
//
//	one or two literals, and literalMark plus their count
//	the length of a match, and distanceMark plus its distance
const (
	tokenSize = 4

	// literalMark is also the size and the advance of an entry, which can so be written as it is.
	literalMark  = tokenSize<<8 | noExtraBits
	distanceMark = literalMark + 2

	// tokenSlack is the room that a step needs, and that a vector may read past a token.
	tokenSlack = 64
)

// A tokenizer undoes the Huffman codes. That takes none of the earlier output, so it
// can start at any block.
type tokenizer struct {
	bitReader
	progress
	batch
	table table
	fixed bool // whether the table has the fixed codes
}

// A batch is some tokens, and the streams that end among them.
type batch struct {
	tokens   []byte
	trailers []trailer
}

type trailer struct {
	at             int // in tokens
	checksum, size uint32
}

// progress says what comes next in the input.
type progress struct {
	next  part
	final bool // whether the latest block is its stream's last
	left  int  // bytes of a stored block
}

type part int

const (
	streamHeader part = iota
	blockHeader
	storedBytes
	symbols
	streamTrailer
)

// canStep reports whether there is room for tokens, and not a stored block, which needs none.
func (t *tokenizer) canStep() bool {
	return t.next != storedBytes && cap(t.tokens)-len(t.tokens) > 2*tokenSlack
}

// step reads some of the input, and leaves only whole tokens.
func (t *tokenizer) step() {
	switch t.next {
	case streamHeader:
		t.readHeader()
	case blockHeader:
		t.startBlock()
	case symbols:
		t.readSymbols()
	default:
		t.readTrailer()
	}
}

// The flags of a header.
const (
	hasChecksum = 2 << iota
	hasExtra
	hasName
	hasComment
)

func (t *tokenizer) readHeader() {
	var checksum uint32
	next := func() int {
		b := byte(t.take(8))
		checksum = crc32.IEEETable[byte(checksum)^b^0xff] ^ checksum>>8 ^ 0xff000000 // crc32.Update, of one byte
		return int(b)
	}
	skip := func(n int) {
		for range n {
			next()
		}
	}
	if next() != 0x1f || next() != 0x8b || next() != 8 {
		t.fail(errHeader)
	}
	flags := next()
	if skip(6); flags&hasExtra != 0 { // past the time, the level and the system
		skip(next() | next()<<8)
	}
	for _, text := range []int{hasName, hasComment} {
		for more := flags&text != 0; more; {
			more = next() != 0
		}
	}
	if flags&hasChecksum != 0 && t.take(16) != int(uint16(checksum)) {
		t.fail(errHeader)
	}
	t.next = blockHeader
}

func (t *tokenizer) readTrailer() {
	t.align()
	if found := (trailer{len(t.tokens), uint32(t.take(32)), uint32(t.take(32))}); t.err == nil {
		t.trailers = append(t.trailers, found)
	}
	if t.refill(); t.count == 0 {
		t.fail(t.sourceErr)
	}
	t.next = streamHeader
}
