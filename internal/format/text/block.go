package text

import "sync"

// Padding is the least spare capacity of Block.Data. Its contents are arbitrary,
// and may be read but not written.
const Padding = 64

// A Block is one or more whole lines. It and its slices are valid only during
// the call that it is handed to.
type Block struct {
	// Data holds the lines with their endings. The input's last may have none.
	Data []byte

	// Offset is the key that Hadoop gives the first line: its position in the
	// decompressed input, or 0 if only a byte order mark precedes it. In a later
	// range of a bzip2 file, positions count from the range's offset.
	Offset int64

	ending  ending
	lines   []uint32 // empty until asked for
	scratch []uint32
}

// blocks saves each small file from growing index slices of its own.
var blocks = sync.Pool{New: func() any { return new(Block) }}

// Lines returns the start and the end in Data of each line, without its ending.
func (b *Block) Lines() []uint32 {
	if len(b.lines) == 0 {
		b.ending.split(b)
	}
	return b.lines
}

func (b *Block) set(data []byte, offset int64) {
	b.Data, b.Offset, b.lines = data, offset, b.lines[:0]
}

// addRest adds the line without an ending that may follow start.
func (b *Block) addRest(start int) {
	if start < len(b.Data) {
		b.lines = append(b.lines, uint32(start), uint32(len(b.Data)))
	}
}
