package rdd

import (
	"math/bits"
	"reflect"
	"slices"
)

// A pile is a list that grows a page at a time, so that its items never move.
type pile[T any] struct {
	pages [][]T
	shift int // a page has 1<<shift items
	len   int
}

func newPile[T any]() pile[T] {
	const pageBytes = 32 << 10
	return pile[T]{shift: bits.Len(uint(pageBytes / 2 / max(reflect.TypeFor[T]().Size(), 1)))}
}

func (p *pile[T]) at(i int) *T { return &p.pages[i>>p.shift][i&(1<<p.shift-1)] }

// add appends a zero item, and returns its index.
func (p *pile[T]) add() int {
	if p.len>>p.shift == len(p.pages) {
		p.pages = append(p.pages, make([]T, 1<<p.shift))
	}
	p.len++
	return p.len - 1
}

// filledPages returns the items, in pages that have no unused room.
func (p *pile[T]) filledPages() [][]T {
	whole := p.len >> p.shift
	if rest := p.len - whole<<p.shift; rest > 0 {
		return append(slices.Clone(p.pages[:whole]), slices.Clone(p.pages[whole][:rest]))
	}
	return p.pages[:whole]
}

// reset empties the pile, and keeps its pages.
func (p *pile[T]) reset() {
	for i := 0; i < p.len; i += 1 << p.shift {
		clear(p.pages[i>>p.shift])
	}
	p.len = 0
}
