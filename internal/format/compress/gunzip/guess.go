package gunzip

import (
	"encoding/binary"
	"io"
	"math/bits"
	"sync"
)

// A guess tokenizes a chunk of the input from the first place that looks like the
// start of a block. Its work is used only if the reader comes to a block at that very
// bit, and is then what the reader would have done. So a wrong guess costs only time.
type guess struct {
	tokenizer
	memory  []byte // of its input and its tokens
	readErr error  // what came after its input

	done  sync.WaitGroup
	start int // a position, or nowhere
	used  bool
}

const nowhere = 1 << 30

// run goes on as far as it can. It undoes a step that fails, and leaves
// it to the reader to find out whether that was for a fault.
func (g *guess) run(final bool) {
	if g.start = g.findBlock(final); g.start == nowhere {
		return
	}
	for g.canStep() {
		cursor, progress, batch := g.cursor, g.progress, g.batch
		if g.step(); g.err != nil {
			g.cursor, g.progress, g.batch = cursor, progress, batch
			return
		}
	}
}

// startsAt reports whether a tokenizer of the same chunk has come to where g began.
func (g *guess) startsAt(t *tokenizer) bool {
	return g != nil && !g.used && t.next == blockHeader && t.position() == g.start
}

// handOver moves t on to where g stopped, and returns what lies between.
func (g *guess) handOver(t *tokenizer) batch {
	t.cursor, t.progress, t.table, t.fixed, g.used = g.cursor, g.progress, g.table, g.fixed, true
	return g.batch
}

// findBlock reads the first valid header of a block that has codes of its own and is
// final or not, as asked. Few encoders write blocks so large that it would pay to search far.
func (g *guess) findBlock(final bool) (position int) {
	const stride, longestLook = 6, 24 // in bytes
	weights := sizeWeights()
	for at := 0; at < min(len(g.input)-longestLook, chunkSize/3); at += stride {
		look := g.input[at:][:longestLook]
		for starts := likelyStarts(binary.LittleEndian.Uint64(look), final) & (1<<(8*stride) - 1); starts != 0; starts &= starts - 1 {
			if bit := bits.TrailingZeros64(starts); weights.fillCode(look, uint(bit)) && g.startBlockAt(8*at+bit) {
				return 8*at + bit
			}
		}
	}
	return nowhere
}

func (g *guess) startBlockAt(position int) bool {
	g.cursor, g.err, g.sourceErr = cursor{at: position / 8}, nil, io.EOF
	g.take(position % 8)
	g.startBlock()
	return g.err == nil
}

// likelyStarts marks the bits of w that are followed by the type of a dynamic block,
// by counts of lengths and distances that are not too large, and by a count of sizes that
// is at least 12, as it is for nearly all text.
func likelyStarts(w uint64, final bool) uint64 {
	starts := ^w
	if final {
		starts = w
	}
	fourOnes := w & (w >> 1) & (w >> 2) & (w >> 3)
	return starts &^ (w >> 1) & (w >> 2) &^ (fourOnes >> 4) &^ (fourOnes >> 9) & (w >> 16)
}

// weights say, for four sizes of three bits each, how many strings of sizeBits their codes take.
type weights [1 << 12]uint16

var sizeWeights = sync.OnceValue(func() *weights {
	var w weights
	for sizes := 1; sizes < len(w); sizes++ {
		w[sizes] = w[sizes>>3] + 1<<sizeBits>>(sizes&7)&(1<<sizeBits-1)
	}
	return &w
})

// fillCode reports whether a header at the given bit has a complete code for its sizes.
func (w *weights) fillCode(look []byte, bit uint) bool {
	from := func(bit uint) uint64 { return binary.LittleEndian.Uint64(look[bit/8:]) >> (bit % 8) }
	given := from(bit+13)&15 + 4
	s := from(bit+17) & (1<<(3*given) - 1)
	return w[s&0xfff]+w[s>>12&0xfff]+w[s>>24&0xfff]+w[s>>36&0xfff]+w[s>>48&0xfff] == 1<<sizeBits
}
