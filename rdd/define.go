package rdd

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/graph"
)

// Define registers a builder of datasets under a name, and returns the function
// by which to call it. Call Define at package level.
//
// Go cannot send a function to another process, so a session with workers sends
// the name and the argument, and each worker calls build too. So build must make
// the same graph from the same argument, and must run no action.
//
// A and R are plain data, datasets, broadcasts or [Files], or structs and slices
// of these. A dataset travels as the call that made it, so its cache and its
// shuffles serve every builder that it is handed to.
func Define[A, R any](name string, build func(*Session, A) (R, error)) func(*Session, A) (R, error) {
	b := &builder[A, R]{builderName: builderName{Name: name}, build: build}
	_, taken := definitions.LoadOrStore(name, b)
	return func(s *Session, arg A) (result R, err error) {
		if taken {
			return result, fmt.Errorf("two builders are defined as %q", name)
		}
		if _, _, err := b.codecs(); err != nil {
			return result, err
		}
		return b.call(s, arg)
	}
}

// definitions holds a definition for each name given to Define.
var definitions sync.Map

// A definition is a builder of any type.
type definition interface {
	codecs() (argument, result *codec.MixedCodec, err error)

	// replay repeats a call on a worker, and returns the nodes that it made.
	replay(w *replica, c *callRecord) ([]*node, error)
}

// A builderName is how a worker finds a builder.
type builderName struct {
	Name string
	Own  bool   // whether it is one of the package's
	Of   string // the type of dataset that it makes, if it serves many
}

type builder[A, R any] struct {
	builderName
	build func(*Session, A) (R, error)

	once             sync.Once
	argument, result *codec.MixedCodec
	mistake          error
}

// ownBuilder returns a builder that the package calls for a user. It must be
// listed in findDefinition.
func ownBuilder[A, R any](name string, build func(*Session, A) R) *builder[A, R] {
	return &builder[A, R]{
		builderName: builderName{Name: name, Own: true},
		build:       func(s *Session, arg A) (R, error) { return build(s, arg), nil },
	}
}

func (b *builder[A, R]) codecs() (argument, result *codec.MixedCodec, err error) {
	b.once.Do(func() {
		if b.argument, err = mixedCodec[A](); err != nil {
			b.mistake = fmt.Errorf("the argument of %q cannot be sent to workers: %w", b.Name, err)
		} else if b.result, err = mixedCodec[R](); err != nil {
			b.mistake = fmt.Errorf("the result of %q cannot be sent to workers: %w", b.Name, err)
		}
	})
	return b.argument, b.result, b.mistake
}

func mixedCodec[T any]() (*codec.MixedCodec, error) {
	c, err := codec.Mixed(reflect.TypeFor[T](), isHandle)
	for _, t := range c.Handles() {
		if b, ok := reflect.TypeAssert[interface{ encodable() error }](reflect.Zero(t)); ok && err == nil {
			err = b.encodable()
		}
	}
	return c, err
}

// call runs the builder. On a driver it also notes how workers can do the same.
func (b *builder[A, R]) call(s *Session, arg A) (result R, err error) {
	if s.cluster == nil {
		return b.build(s, arg)
	}
	argument, _, err := b.codecs()
	if err != nil {
		return result, err
	}
	c := &call{callRecord: callRecord{ID: graph.NewID(), Builder: b.builderName}}
	err = catch(func() error {
		c.Argument = argument.Append(nil, &arg, func(h any) { h.(handle).pack(c) })
		return nil
	})
	if err != nil {
		return result, fmt.Errorf("the argument of %q cannot be sent to workers: %w", b.Name, err)
	}
	result, made, err := b.run(s, arg, c.inputs)
	if err != nil {
		return result, err
	}
	return result, c.claim(s, made)
}

func (b *builder[A, R]) replay(w *replica, c *callRecord) ([]*node, error) {
	argument, _, err := b.codecs()
	if err != nil {
		return nil, err
	}
	var arg A
	u := &unpacker{replica: w, ids: c.Handles}
	argument.Decode(c.Argument, &arg, func(t reflect.Type) any { return reflect.Zero(t).Interface().(handle).unpack(u) })
	if u.err != nil {
		return nil, u.err
	}
	_, made, err := b.run(w.session, arg, u.inputs)
	return made, err
}

// run runs the builder, and lists the nodes between its inputs and its result.
// Their order is the same in every process.
func (b *builder[A, R]) run(s *Session, arg A, inputs []*node) (result R, made []*node, err error) {
	if result, err = b.build(s, arg); err != nil {
		return result, nil, err
	}
	var returned call
	err = catch(func() error {
		b.result.Append(nil, &result, func(h any) { h.(handle).pack(&returned) })
		return nil
	})
	return result, lineage(returned.inputs, inputs), err
}

// lineage lists nodes and their ancestors, parents first, and stops short of
// those that are known.
func lineage(nodes, known []*node) (list []*node) {
	seen := map[*node]bool{nil: true}
	for _, n := range known {
		seen[n] = true
	}
	var visit func(n *node)
	visit = func(n *node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, parent := range n.parents {
			visit(parent)
		}
		visit(n.layoutFrom)
		list = append(list, n)
	}
	for _, n := range nodes {
		visit(n)
	}
	return list
}

// findDefinition returns the builder that has a name.
func findDefinition(name builderName) (found definition, err error) {
	if !name.Own {
		if d, ok := definitions.Load(name.Name); ok {
			return d.(definition), nil
		}
		return nil, fmt.Errorf("a worker has no builder %q: call rdd.Define at package level", name.Name)
	}
	switch name.Name {
	case "AsText":
		return textWriter(), nil
	case "AsSequenceFile":
		return sequenceWriter(), nil
	case "Checkpoint":
		return checkpointWriter(), nil
	case "CountByKey":
		return keyCounter(), nil
	}
	// A program can name a generic type at run time only if it has a value of it.
	for _, d := range definitions.Range {
		argument, result, err := d.(definition).codecs()
		if err != nil {
			continue
		}
		for _, c := range []*codec.MixedCodec{argument, result} {
			for _, t := range c.Handles() {
				if t.String() == name.Of {
					return checkpointReader(reflect.Zero(t).Interface().(anyDataset)), nil
				}
			}
		}
	}
	return nil, fmt.Errorf("no builder takes or returns a %s, so workers cannot make one: call %s inside rdd.Define", name.Of, name.Name)
}
