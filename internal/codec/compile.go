package codec

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"
)

// maxDepth bounds how many pointers, slices and maps may lie one inside another.
const maxDepth = 10_000

var (
	errTooDeep = fmt.Errorf("cannot encode a value that contains itself or is nested more than %d deep", maxDepth)
	errCorrupt = errors.New("the bytes are not an encoding of this type")
)

func deeper(depth int) int {
	if depth >= maxDepth {
		panic(errTooDeep)
	}
	return depth + 1
}

// A program encodes and decodes one type, as a key or as a value.
type program struct {
	ops         []op
	referring   []op // those of ops that lead to further memory
	typ         reflect.Type
	size, align uintptr
	flat        bool // it holds no pointers
	verbatim    bool // its memory is its encoding
	immutable   bool // it holds only numbers, strings and times
	word        bool // it is a 64-bit int, which is common enough to have loops of its own
}

// An op handles one field. Nested structs are spread into their parent's ops.
type op struct {
	kind   opKind
	offset uintptr
	n      int          // the bytes of numbers or of an opCopy; an array's length
	typ    reflect.Type // the field's
	elem   *program     // what it points to or holds
	key    *program     // of a map

	marshaling *marshaling
}

type opKind uint8

const (
	opCopy opKind = iota
	opBool
	opInt
	opUint
	opWords // only in values: 64-bit ints that lie side by side
	opFloat // only in keys: values copy floats
	opString
	opBytes // only in keys: values treat []byte like any slice
	opTime
	opArray
	opSlice
	opPointer
	opMap
	opMarshaled
)

func (o op) isMutable() bool {
	if o.kind == opArray {
		return !o.elem.immutable
	}
	return o.kind > opTime || o.kind == opBytes
}

func (p *program) element(first unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(i)*p.size)
}

type compilation struct {
	typ reflect.Type
	key bool
}

var compiled sync.Map // of compilation to *program

func compile(t reflect.Type, key bool) (*program, error) {
	if p, ok := compiled.Load(compilation{t, key}); ok {
		return p.(*program), nil
	}
	c := compiler{key: key, programs: map[reflect.Type]*program{}}
	p, err := c.program(t, t.String())
	if err != nil {
		role := "record"
		if key {
			role = "key"
		}
		return nil, fmt.Errorf("%s cannot be a %s: %w", t, role, err)
	}
	compiled.Store(compilation{t, key}, p)
	return p, nil
}

type compiler struct {
	key      bool
	programs map[reflect.Type]*program // unfinished ones too, for recursive types
}

// program compiles t. The path says how the outermost type leads to it.
func (c *compiler) program(t reflect.Type, path string) (*program, error) {
	if p := c.programs[t]; p != nil {
		return p, nil
	}
	p := &program{typ: t, size: t.Size(), align: uintptr(t.Align()), flat: IsFlat(t)}
	c.programs[t] = p
	if err := c.add(p, t, 0, path); err != nil {
		return nil, err
	}
	p.verbatim = len(p.ops) == 1 && p.ops[0].kind == opCopy && uintptr(p.ops[0].n) == p.size
	p.immutable = !slices.ContainsFunc(p.ops, op.isMutable)
	p.word = p.size == 8 && len(p.ops) == 1 && (p.ops[0].kind == opInt || p.ops[0].kind == opWords) && p.ops[0].n == 8
	p.referring = slices.DeleteFunc(slices.Clone(p.ops), func(o op) bool { return o.kind < opString || o.kind == opTime })
	return p, nil
}

// add appends the ops for a field of type t.
func (c *compiler) add(p *program, t reflect.Type, offset uintptr, path string) (err error) {
	if reason := c.refusal(t); reason != "" {
		return fmt.Errorf("%s is of type %s, which %s", path, t, reason)
	}
	o := op{offset: offset, n: int(t.Size()), typ: t}
	switch kind := t.Kind(); {
	case isTime(t):
		o.kind = opTime
	case marshalingOf(t) != nil:
		o.kind, o.marshaling = opMarshaled, marshalingOf(t)
	case kind == reflect.Struct:
		for _, f := range fields(t) {
			if err := c.add(p, f.Type, offset+f.Offset, path+"."+f.Name); err != nil {
				return err
			}
		}
		return nil
	case kind == reflect.Array && t.Len() == 0:
		return nil
	case kind == reflect.Array, kind == reflect.Slice, kind == reflect.Pointer, kind == reflect.Map:
		err = c.container(&o, path)
	case !c.key && (kind == reflect.Int || kind == reflect.Int64) && o.n == 8:
		o.kind = opWords
	default:
		o.kind = c.scalar(kind)
	}
	p.push(o)
	return err
}

// push appends an op, and joins copies or words that have no padding between them.
func (p *program) push(o op) {
	if len(p.ops) > 0 && (o.kind == opCopy || o.kind == opWords) {
		if last := &p.ops[len(p.ops)-1]; last.kind == o.kind && last.offset+uintptr(last.n) == o.offset {
			last.n += o.n
			return
		}
	}
	p.ops = append(p.ops, o)
}

func (c *compiler) container(o *op, path string) (err error) {
	t := o.typ
	if t.Kind() == reflect.Pointer {
		o.kind = opPointer
		o.elem, err = c.program(t.Elem(), path)
		return err
	}
	if o.elem, err = c.program(t.Elem(), path+"[]"); err != nil {
		return err
	}
	switch kind := t.Kind(); {
	case kind == reflect.Map:
		o.kind = opMap
		o.key, err = c.program(t.Key(), path+"[key]")
	case kind == reflect.Array && o.elem.verbatim:
		o.kind = opCopy
	case kind == reflect.Array:
		o.kind, o.n = opArray, t.Len()
	case c.key && t.Elem().Kind() == reflect.Uint8:
		o.kind = opBytes
	default:
		o.kind = opSlice
	}
	return err
}

func (c *compiler) scalar(kind reflect.Kind) opKind {
	switch {
	case kind == reflect.Bool:
		return opBool
	case kind == reflect.String:
		return opString
	case kind == reflect.Uint8, kind == reflect.Int8 && !c.key:
		return opCopy
	case reflect.Int <= kind && kind <= reflect.Int64:
		return opInt
	case reflect.Uint <= kind && kind <= reflect.Uintptr:
		return opUint
	case c.key:
		return opFloat
	}
	return opCopy
}

// refusal says why t cannot be encoded, if the fault lies with t itself.
func (c *compiler) refusal(t reflect.Type) string {
	if marshalingOf(t) != nil {
		if c.key {
			return "encodes itself in no known order: use a string, number or array made from it"
		}
		return ""
	}
	switch t.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return "means nothing outside this process"
	case reflect.Interface:
		return "does not say what it holds: use a concrete type"
	case reflect.Map, reflect.Complex64, reflect.Complex128:
		if c.key {
			return "has no order"
		}
	}
	if t.PkgPath() == "unique" || t == reflect.TypeFor[time.Location]() {
		return "is known by its address, so that a copy is not the same"
	}
	return ""
}

// fields returns the fields of a struct but for the blank ones, which are padding.
func fields(t reflect.Type) (named []reflect.StructField) {
	for f := range t.Fields() {
		if f.Name != "_" {
			named = append(named, f)
		}
	}
	return named
}

// IsFlat reports whether t holds no pointers.
func IsFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() == 0 || IsFlat(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !IsFlat(f.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128
}
