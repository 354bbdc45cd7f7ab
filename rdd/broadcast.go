package rdd

import (
	"cmp"
	"runtime"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/graph"
)

// A Broadcast is a value that all tasks read. In the argument of any number of
// builders it is sent to each worker once, and freed when nothing can reach it.
type Broadcast[T any] struct {
	value    T
	shipment *shipment
}

// A shipment is a broadcast of any type.
type shipment struct {
	id     graph.ID
	encode func() ([]byte, error)
}

// NewBroadcast returns a broadcast of v, which must not change afterwards.
func NewBroadcast[T any](s *Session, v T) *Broadcast[T] {
	b := &Broadcast[T]{v, &shipment{graph.NewID(), func() ([]byte, error) { return codec.Marshal(v) }}}
	if s.cluster != nil {
		runtime.AddCleanup(b.shipment, s.cluster.Forget, b.shipment.id)
	}
	return b
}

// Value returns the value, which tasks share and must not change.
func (b *Broadcast[T]) Value() T { return b.value }

func (*Broadcast[T]) encodable() error {
	_, err := codec.Value[T]()
	return err
}

func (b *Broadcast[T]) pack(c *call) {
	if b == nil {
		c.Handles = append(c.Handles, 0)
		return
	}
	c.Handles, c.broadcasts = append(c.Handles, b.shipment.id), append(c.broadcasts, b.shipment)
}

func (*Broadcast[T]) unpack(u *unpacker) any {
	id := u.next()
	if encoded, ok := u.replica.broadcasts[id].([]byte); ok {
		value, err := codec.Unmarshal[T](encoded)
		if u.err = cmp.Or(u.err, err); err == nil {
			u.replica.broadcasts[id] = NewBroadcast(u.replica.session, value)
		}
	}
	b, _ := u.replica.broadcasts[id].(*Broadcast[T])
	return b
}
