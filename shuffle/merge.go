package shuffle

import (
	"bytes"
	"context"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A cursor reads the records of a stream as they lie.
type cursor struct {
	input      stream
	buffer     []byte
	at         int
	key, value []byte
}

// cursorBytes returns the buffer that a cursor needs: room for a block after
// most of the largest record.
func cursorBytes(input stream) int {
	size, largest := input.size()
	return int(min(size.bytes, int64(max(largest, blockSize))+blockSize))
}

// nextBuffered moves to the next record if it is in the buffer already, in
// which case the one before stays valid.
func (c *cursor) nextBuffered() bool {
	keyStart, keyEnd := field(c.buffer, c.at)
	valueStart, end := field(c.buffer, keyEnd)
	if end > len(c.buffer) {
		return false
	}
	c.key, c.value, c.at = c.buffer[keyStart:keyEnd], c.buffer[valueStart:end], end
	return true
}

// A merger reads sorted streams as one. With a single stream it compares
// nothing, so that one need not be sorted.
type merger struct {
	ctx        context.Context
	spec       *Spec
	cursors    []cursor
	tournament *sortpartition.Tournament
	current    *cursor
	err        error
}

func newMerger(ctx context.Context, spec *Spec, inputs []stream) *merger {
	m := &merger{ctx: ctx, spec: spec, cursors: make([]cursor, len(inputs))}
	for i, input := range inputs {
		m.cursors[i] = cursor{input: input, buffer: memory.From(ctx).Alloc(cursorBytes(input))[:0]}
	}
	return m
}

// next moves m.current to the next record. It reports false at the end, or
// with m.err set.
func (m *merger) next() bool {
	switch {
	case len(m.cursors) == 1:
		m.current = &m.cursors[0]
		return m.current.nextBuffered() || m.refill(m.current)
	case m.tournament == nil:
		heads := make([]sortpartition.Head, len(m.cursors))
		for i := range heads {
			heads[i] = m.head(&m.cursors[i], false)
		}
		m.tournament = sortpartition.NewTournament(heads)
	default:
		previous := m.current.key
		moved := m.current.nextBuffered()
		if moved && bytes.Equal(m.current.key, previous) {
			return true // an equal key wins again
		}
		m.tournament.Advance(m.head(m.current, moved))
	}
	winner, ok := m.tournament.Winner()
	m.current = &m.cursors[winner]
	return ok && m.err == nil
}

// head returns the next head of a cursor, which may have moved to it already.
func (m *merger) head(c *cursor, moved bool) sortpartition.Head {
	if !moved && !m.refill(c) {
		return sortpartition.End
	}
	return sortpartition.Head{Rank: m.spec.rank(c.key), Key: c.key}
}

// refill reads on, and moves a cursor to its next record if it has one.
func (m *merger) refill(c *cursor) bool {
	for len(c.input) > 0 && m.err == nil {
		c.buffer, c.at = c.buffer[:copy(c.buffer, c.buffer[c.at:])], 0
		if c.buffer, m.err = c.input.fill(m.ctx, c.buffer); m.err == nil && c.nextBuffered() {
			return true
		}
	}
	return false
}

func (m *merger) free() {
	for i := range m.cursors {
		memory.From(m.ctx).Free(m.cursors[i].buffer)
	}
	m.cursors = nil
}
