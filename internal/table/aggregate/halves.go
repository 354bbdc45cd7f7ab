package aggregate

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
)

// Halves splits a call between two groupings, of which the first has finer groups. The
// first half gives its state as so many columns, which the second reads from a place on.
// There are no columns if that cannot be done, as when the order of rows matters.
func (c Call) Halves(schema column.Schema, place int) (first, second Call, columns int) {
	if c.Func == "min" || c.Func == "max" {
		return c, Call{Name: c.Name, Func: c.Func, Args: []int{place}}, 1
	}
	f, err := functionFor(schema, c)
	if err != nil || f.blob || !c.Mergeable() {
		return Call{}, Call{}, 0
	}
	first, second = c, Call{Name: c.Name}
	first.half = &function{words: f.words, results: slices.Repeat([]*column.Type{column.Of(column.Int)}, f.words), newKernel: func() kernel {
		return &firstHalf{f.newKernel(), make([]column.Vector, f.words)}
	}}
	second.half = &function{words: f.words, results: f.results, newKernel: func() kernel {
		return &secondHalf{kernel: f.newKernel(), place: place, state: make([]int64, f.words)}
	}}
	return first, second, f.words
}

type firstHalf struct {
	kernel
	out []column.Vector
}

func (k *firstHalf) results(_ *States, words []int64, states []uint32, dst []*column.Vector) error {
	for w := range k.out {
		out := &k.out[w]
		out.Type, dst[w] = column.Of(column.Int), out
		out.Resize(len(states))
		for i, state := range states {
			out.Ints[i] = words[int(state)+w]
		}
	}
	return nil
}

type secondHalf struct {
	kernel
	place int
	in    []*column.Vector
	state []int64
}

func (k *secondHalf) load(b *column.Batch) { k.in = b.Columns[k.place:][:len(k.state)] }

func (k *secondHalf) update(s *States, words []int64, states []uint32, first int) {
	for i, state := range states {
		for w, v := range k.in {
			k.state[w] = v.Ints[first+i]
		}
		k.merge(s, words[state:], k.state)
	}
}
