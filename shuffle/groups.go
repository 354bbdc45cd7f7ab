package shuffle

import "bytes"

// Groups reads a partition one key at a time. No group has to fit in memory.
type Groups struct {
	reader  *Reader
	key     []byte
	inGroup bool // whether more records of the group may follow
	ahead   bool // whether the reader is on a record that was not handed out
}

// Groups returns the reader's groups. From then on, move through them alone.
func (r *Reader) Groups() *Groups { return &Groups{reader: r} }

// NextKey moves to the next group, past what is left of the current one.
func (g *Groups) NextKey() bool {
	for g.NextValue() {
	}
	if !g.ahead && !g.reader.Next() {
		return false
	}
	g.key = append(g.key[:0], g.reader.spec.group(g.reader.Key())...)
	g.inGroup, g.ahead = true, true
	return true
}

// Key returns the key of the group, which is valid until NextKey is called.
func (g *Groups) Key() []byte { return g.key }

// NextValue moves the reader to the group's next record, if it has one.
func (g *Groups) NextValue() bool {
	switch {
	case !g.inGroup:
	case g.ahead:
		g.ahead = false
	case !g.reader.Next():
		g.inGroup = false
	case !bytes.Equal(g.reader.spec.group(g.reader.Key()), g.key):
		g.inGroup, g.ahead = false, true
	}
	return g.inGroup
}

// Value returns the current value, which is valid until the next move.
func (g *Groups) Value() []byte { return g.reader.Value() }
