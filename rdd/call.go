package rdd

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// A call is the driver's memory of one call of a builder. It lives as long as a
// node that it made, and keeps what it was given alive.
type call struct {
	callRecord
	inputs     []*node
	broadcasts []*shipment
}

// A callRecord is what a worker needs to repeat a call.
type callRecord struct {
	ID       graph.ID
	Builder  builderName
	Argument []byte     // its plain data
	Handles  []graph.ID // its nodes and broadcasts, in order; 0 is nil
	Made     []nodeRecord
}

// A nodeRecord is what must agree between a node and its twin on a worker.
type nodeRecord struct {
	ID             graph.ID
	Op, Site, Type string
	Parents        []graph.ID
}

func (n *node) record() nodeRecord {
	r := nodeRecord{ID: n.vertex.ID, Op: n.vertex.Op, Site: n.vertex.Site, Type: fmt.Sprintf("%T", n.dataset)}
	for _, parent := range n.parents {
		r.Parents = append(r.Parents, parent.vertex.ID)
	}
	return r
}

// claim makes the call the origin of the nodes that it made. That includes those
// of any builder that its own builder called.
func (c *call) claim(s *Session, made []*node) error {
	for _, n := range made {
		if n.vertex.ID < c.ID {
			return n.blame(fmt.Errorf("the builder %q uses this dataset, which is not in its argument", c.Builder.Name))
		}
	}
	for _, n := range made {
		n.origin = c
		c.Made = append(c.Made, n.record())
	}
	runtime.AddCleanup(c, s.cluster.Forget, c.ID)
	return nil
}

// A handle is a part of a builder's argument or result that travels by its ID.
type handle interface {
	pack(c *call)

	// unpack ignores its receiver, and returns a value of the same type.
	unpack(u *unpacker) any
}

// isHandle leaves out users' types that embed a handle.
func isHandle(t reflect.Type) bool {
	named := t
	if t.Kind() == reflect.Pointer {
		named = t.Elem()
	}
	return t == reflect.TypeFor[Files]() || named != t && named != reflect.TypeFor[Files]() &&
		named.PkgPath() == module+"rdd" && t.Implements(reflect.TypeFor[handle]())
}

func (c *call) addNode(n *node) {
	if n == nil {
		c.Handles = append(c.Handles, 0)
		return
	}
	c.Handles, c.inputs = append(c.Handles, n.vertex.ID), append(c.inputs, n)
}

// An unpacker finds a worker's twins of the handles of a call.
type unpacker struct {
	replica *replica
	ids     []graph.ID
	inputs  []*node
	err     error
}

func (u *unpacker) next() (id graph.ID) {
	id, u.ids = u.ids[0], u.ids[1:]
	return id
}

func (u *unpacker) node() *node {
	id := u.next()
	if id == 0 {
		return nil
	}
	n, err := u.replica.node(id)
	u.inputs, u.err = append(u.inputs, n), cmp.Or(u.err, err)
	return n
}

func (d *Dataset[T]) pack(c *call) {
	if d == nil {
		c.addNode(nil)
		return
	}
	c.addNode(d.node)
}

func (*Dataset[T]) unpack(u *unpacker) any {
	if n := u.node(); n != nil {
		return n.dataset
	}
	return (*Dataset[T])(nil)
}

func (f Files) pack(c *call) {
	c.addNode(f.parts)
	c.addNode(f.single)
}

func (Files) unpack(u *unpacker) any { return Files{u.node(), u.node()} }

// A nodeHandle is a dataset of any type, in the argument of one of our builders.
type nodeHandle struct{ node *node }

func (h *nodeHandle) pack(c *call) { c.addNode(h.node) }

func (*nodeHandle) unpack(u *unpacker) any { return &nodeHandle{u.node()} }

// defined reports a node that workers could not build, among those that they
// need for n.
func (n *node) defined() error {
	seen := map[*call]bool{}
	for todo := []*node{n}; len(todo) > 0; todo = todo[1:] {
		c := todo[0].origin
		if c == nil {
			return todo[0].blame(errUndefined)
		}
		if !seen[c] {
			seen[c] = true
			todo = append(todo, c.inputs...)
		}
	}
	return nil
}

var errUndefined = errors.New("it was built outside rdd.Define, so workers cannot build it: move it into a builder")
