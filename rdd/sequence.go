package rdd

import (
	"cmp"
	"context"
	"slices"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A packer writes values as a [shuffle.Sequence] whose records are blocks of
// encoded values, which makes reading them back little more than decoding.
type packer[T any] struct {
	writer *shuffle.Writer
	values *codec.ValueCodec[T]
	value  T
	block  []byte
	count  byte // in the block, which also serves values that encode to nothing
	err    error
}

const (
	packedBytes  = 16 << 10
	packedValues = 255
)

func newPacker[T any](t *Task, values *codec.ValueCodec[T]) *packer[T] {
	return &packer[T]{writer: shuffle.NewWriter(t, t.attempt.Disk(), shuffle.Sequence), values: values}
}

func (p *packer[T]) add(value T) bool {
	p.value = value
	p.block = p.values.Append(p.block, &p.value)
	if p.count++; p.count == packedValues || len(p.block) >= packedBytes {
		p.flush()
	}
	return p.err == nil
}

func (p *packer[T]) flush() {
	if p.count > 0 && p.err == nil {
		p.block = append(p.block, p.count)
		p.err = p.writer.Write(&shuffle.Batch{Data: p.block, Bounds: []uint32{0, uint32(len(p.block))}}, nil)
	}
	p.block, p.count = p.block[:0], 0
}

func (p *packer[T]) close() (*shuffle.Output, error) {
	if p.flush(); p.err != nil {
		return nil, p.err
	}
	return p.writer.Close()
}

// pack computes a partition into a sequence.
func pack[T any](t *Task, values *codec.ValueCodec[T], compute func(yield func(T) bool) error) (*shuffle.Output, error) {
	p := newPacker(t, values)
	defer p.writer.Abort()
	if err := compute(p.add); err != nil || p.err != nil {
		return nil, cmp.Or(p.err, err)
	}
	return p.close()
}

// unpack yields the values that a packer wrote.
func unpack[T any](ctx context.Context, output *shuffle.Output, values *codec.ValueCodec[T], arena *codec.Arena, yield func(T) bool) error {
	r := shuffle.NewReader(ctx, nil, shuffle.Sequence, 0, []*shuffle.Output{output})
	defer r.Close()
	var decoded []T
	for r.Next() && ctx.Err() == nil {
		block := r.Key()
		count := int(block[len(block)-1])
		if decoded = slices.Grow(decoded[:0], count)[:count]; !values.Flat() {
			clear(decoded)
		}
		values.DecodeAll(block, decoded, arena)
		for i := range decoded {
			if !yield(decoded[i]) {
				return nil
			}
		}
	}
	return cmp.Or(r.Err(), context.Cause(ctx))
}
