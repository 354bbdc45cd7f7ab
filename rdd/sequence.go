package rdd

import (
	"cmp"
	"context"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A packer writes values as a [shuffle.Sequence] whose records are blocks of
// encoded values, which makes reading them back little more than decoding.
type packer struct {
	writer *shuffle.Writer
	block  codec.Block
	err    error
}

func newPacker(t *Task, value codec.Variable) *packer {
	return &packer{writer: shuffle.NewWriter(t, t.attempt.Disk(), shuffle.Sequence), block: codec.Block{Of: value}}
}

// add adds what the variable holds now.
func (p *packer) add() bool {
	if full := p.block.Add(); full {
		p.flush()
	}
	return p.err == nil
}

func (p *packer) flush() {
	if block := p.block.Take(); block != nil && p.err == nil {
		p.err = p.writer.Write(&shuffle.Batch{Data: block, Bounds: []uint32{0, uint32(len(block))}}, nil)
	}
}

func (p *packer) close() (*shuffle.Output, error) {
	if p.flush(); p.err != nil {
		return nil, p.err
	}
	return p.writer.Close()
}

// pack computes the task's partition of d into a sequence.
func pack(t *Task, d *node) (*shuffle.Output, error) {
	records := d.dataset.cursor()
	value, err := codec.ValueAt(records.record)
	if err != nil {
		return nil, err
	}
	p := newPacker(t, value)
	defer p.writer.Abort()
	if _, err := records.walk(t, d, t.partition, p.add); err != nil || p.err != nil {
		return nil, cmp.Or(p.err, err)
	}
	return p.close()
}

// unpack hands use the blocks that a packer wrote, until it returns false.
func unpack(ctx context.Context, output *shuffle.Output, use func(block []byte) bool) error {
	r := shuffle.NewReader(ctx, nil, shuffle.Sequence, 0, []*shuffle.Output{output})
	defer r.Close()
	for r.Next() && ctx.Err() == nil {
		if !use(r.Key()) {
			return nil
		}
	}
	return cmp.Or(r.Err(), context.Cause(ctx))
}

// decodeBlocks returns the function that yields the values of a packer's block.
func decodeBlocks[T any](arena *codec.Arena, yield func(T) bool) func(block []byte) bool {
	var values []T
	return func(block []byte) bool {
		values = codec.DecodeBlock(values, block, arena)
		for i := range values {
			if !yield(values[i]) {
				return false
			}
		}
		return true
	}
}
