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
	value  codec.Variable
	block  []byte
	count  byte // in the block, which also serves values that encode to nothing
	err    error
}

const (
	packedBytes  = 16 << 10
	packedValues = 255
)

func newPacker(t *Task, value codec.Variable) *packer {
	return &packer{writer: shuffle.NewWriter(t, t.attempt.Disk(), shuffle.Sequence), value: value}
}

// add adds what the variable holds now.
func (p *packer) add() bool {
	p.block = p.value.Append(p.block)
	if p.count++; p.count == packedValues || len(p.block) >= packedBytes {
		p.flush()
	}
	return p.err == nil
}

func (p *packer) flush() {
	if p.count > 0 && p.err == nil {
		p.block = append(p.block, p.count)
		p.err = p.writer.Write(&shuffle.Batch{Data: p.block, Bounds: []uint32{0, uint32(len(p.block))}}, nil)
	}
	p.block, p.count = p.block[:0], 0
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
func unpack(ctx context.Context, output *shuffle.Output, use func(block []byte, count int) bool) error {
	r := shuffle.NewReader(ctx, nil, shuffle.Sequence, 0, []*shuffle.Output{output})
	defer r.Close()
	for r.Next() && ctx.Err() == nil {
		if block := r.Key(); !use(block, int(block[len(block)-1])) {
			return nil
		}
	}
	return cmp.Or(r.Err(), context.Cause(ctx))
}

// decodeBlocks returns the function that yields the values of a packer's block.
func decodeBlocks[T any](arena *codec.Arena, yield func(T) bool) func(block []byte, count int) bool {
	var decoded []T
	return func(block []byte, count int) bool {
		if len(decoded) < count {
			decoded = make([]T, count)
		}
		values := decoded[:count]
		codec.DecodeAll(block, values, arena)
		for i := range values {
			if !yield(values[i]) {
				return false
			}
		}
		return true
	}
}
