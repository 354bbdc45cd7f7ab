package codec

import (
	"encoding/binary"
	"reflect"

	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/stride"
)

// A Block gathers the values that a variable holds in turn. It is their encodings, then
// two bytes for the start of each if they are decoded by columns, and one for their
// number. Unlike those encodings, it is never stored beyond a run.
type Block struct {
	Of Variable

	data, starts []byte
	count        byte
}

const (
	blockBytes  = 16 << 10
	blockValues = 255
)

// byColumns reports whether the type has fields enough to repay knowing where each value starts.
func (p *program) byColumns() bool { return len(p.ops) > 1 }

// Add adds what the variable holds now. Once the block is full, it must be taken.
func (b *Block) Add() (full bool) {
	if b.Of.program.byColumns() {
		b.starts = binary.LittleEndian.AppendUint16(b.starts, uint16(len(b.data)))
	}
	b.data = b.Of.Append(b.data)
	b.count++
	return b.count == blockValues || len(b.data) >= blockBytes
}

// Take empties the block, and returns its bytes until the next Add, or nil if it had no values.
func (b *Block) Take() []byte {
	if b.count == 0 {
		return nil
	}
	block := append(append(b.data, b.starts...), b.count)
	b.data, b.starts, b.count = block[:0], b.starts[:0], 0
	return block
}

// DecodeBlock returns the values of a [Block], in the memory of dst if that is enough.
// It panics if the type has no codec.
func DecodeBlock[T any](dst []T, block []byte, a *Arena) []T {
	dst = reuse.Slice(dst, int(block[len(block)-1]))
	decodeBlock(reflect.TypeFor[T](), block, stride.Of(dst), len(dst), a)
	return dst
}

func decodeBlock(t reflect.Type, block []byte, values stride.Run, n int, a *Arena) {
	p, err := compile(t, false)
	if err != nil {
		panic(err)
	}
	if !p.byColumns() {
		p.decodeValues(block, values.First, n, a, 0)
		return
	}
	places, starts := a.placesFor(n), block[len(block)-1-2*n:]
	for i := range places {
		places[i] = uint32(binary.LittleEndian.Uint16(starts[2*i:]))
	}
	p.decodeColumns(block, places, values, a)
}
