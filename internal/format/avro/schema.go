package avro

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// A shape is how a value is encoded.
type shape uint8

const (
	nothing shape = iota
	boolean
	varint
	float
	double
	counted // bytes after their length
	fixed
	enum
	record
	array
	pairs
	union
	mixed     // a union whose branches share no column type, read as JSON
	recursion // a record within itself, read as JSON
)

// A node is a part of a file's schema.
type node struct {
	shape    shape
	name     string // by which a union knows it
	typ      *column.Type
	children []*node // fields, branches, the item, a key and a value, or the record that recurs
	into     []int   // for each field, its child in the vector, or unwanted
	symbols  [][]byte
	size     int // of a fixed

	weight, height int // how many nodes it has, and how deep, with reused ones spelled out
}

const unwanted = -1

// A scalar is an Avro type with its logical type, and the column type that it is.
type scalar struct {
	name, logical string
	shape         shape
	typ           column.Type
}

// scalars has all but decimals, enums and fixeds. The first for a column type is the one written.
var scalars = []scalar{
	{"null", "", nothing, column.Type{Kind: column.Null}},
	{"boolean", "", boolean, column.Type{Kind: column.Bool}},
	{"int", "", varint, column.Type{Kind: column.Int, Form: column.Int32}},
	{"long", "", varint, column.Type{Kind: column.Int}},
	{"float", "", float, column.Type{Kind: column.Float, Form: column.Float32}},
	{"double", "", double, column.Type{Kind: column.Float}},
	{"bytes", "", counted, column.Type{Kind: column.Bytes}},
	{"string", "", counted, column.Type{Kind: column.String}},
	{"string", "uuid", counted, column.Type{Kind: column.String, Form: column.UUID}},
	{"string", "json", counted, column.Type{Kind: column.JSON}}, // to other programs, a string
	{"int", "date", varint, column.Type{Kind: column.Date}},
	{"int", "time-millis", varint, column.Type{Kind: column.Int, Form: column.Millis}},
	{"long", "time-micros", varint, column.Type{Kind: column.Int, Form: column.TimeOfDay}},
	{"long", "timestamp-millis", varint, column.Type{Kind: column.Timestamp, Form: column.Millis}},
	{"long", "timestamp-micros", varint, column.Type{Kind: column.Timestamp}},
	{"long", "timestamp-nanos", varint, column.Type{Kind: column.Timestamp, Form: column.Nanos}},
	{"long", "local-timestamp-millis", varint, column.Type{Kind: column.Timestamp, Form: column.Millis, Zoneless: true}},
	{"long", "local-timestamp-micros", varint, column.Type{Kind: column.Timestamp, Zoneless: true}},
	{"long", "local-timestamp-nanos", varint, column.Type{Kind: column.Timestamp, Form: column.Nanos, Zoneless: true}},
}

type schemaParser struct {
	named map[string]*node
}

// parseSchema returns a record.
func parseSchema(text []byte) (*node, error) {
	var schema any
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, typed.Corruptf("its schema: %v", err)
	}
	p := schemaParser{named: map[string]*node{}}
	root, err := p.parse(schema, "")
	if err != nil || root.shape == record {
		return root, err
	}
	typ := column.StructOf(column.Schema{{Name: "value", Type: root.typ}})
	return &node{shape: record, typ: typ, children: []*node{root}, into: []int{0}}, nil
}

func (p *schemaParser) parse(schema any, namespace string) (n *node, err error) {
	switch s := schema.(type) {
	case string:
		n, err = p.parseObject(map[string]any{"type": s}, namespace)
	case []any:
		n, err = p.parseUnion(s, namespace)
	case map[string]any:
		n, err = p.parseObject(s, namespace)
	default:
		err = typed.Corruptf("its schema has %v for a type", schema)
	}
	if err != nil || n.weight > 0 {
		return n, err
	}
	n.weight = 1
	for _, child := range n.children {
		n.weight, n.height = n.weight+child.weight, max(n.height, child.height+1)
	}
	if n.weight > 3*typed.MaxFields || n.height > 2*typed.MaxDepth { // a field that may be null is three nodes, two deep
		return nil, typed.Refusef("its schema has more than %d fields or %d levels", typed.MaxFields, typed.MaxDepth)
	}
	return n, nil
}

func (p *schemaParser) parseObject(s map[string]any, namespace string) (*node, error) {
	name, ok := s["type"].(string)
	if !ok {
		return p.parse(s["type"], namespace)
	}
	switch name {
	case "record", "error":
		return p.parseRecord(s, namespace)
	case "enum":
		n, _ := p.define(s, namespace, &node{shape: enum, typ: column.Of(column.String)})
		for _, symbol := range get[[]any](s, "symbols") {
			text, _ := symbol.(string)
			n.symbols = append(n.symbols, []byte(text))
		}
		return n, nil
	case "fixed":
		size := get[float64](s, "size")
		if size < 0 || size > maxBlock {
			return nil, typed.Corruptf("its schema has a fixed of %v bytes", size)
		}
		n, _ := p.define(s, namespace, &node{shape: fixed, typ: bytesType(s), size: int(size)})
		if size == 16 && s["logicalType"] == "uuid" {
			n.typ = &column.Type{Kind: column.String, Form: column.UUID}
		}
		return n, nil
	case "bytes":
		return &node{shape: counted, name: name, typ: bytesType(s)}, nil
	case "array", "map":
		return p.parseCollection(s, name, namespace)
	}
	// A logical type that is unknown is left aside, as the specification asks.
	for _, logical := range []string{get[string](s, "logicalType"), ""} {
		if i := slices.IndexFunc(scalars, func(c scalar) bool { return c.name == name && c.logical == logical }); i >= 0 {
			return &node{shape: scalars[i].shape, name: name, typ: &scalars[i].typ}, nil
		}
	}
	return p.lookUp(name, namespace)
}

func get[T any](object map[string]any, key string) T {
	value, _ := object[key].(T)
	return value
}

func bytesType(s map[string]any) *column.Type {
	precision, scale := get[float64](s, "precision"), get[float64](s, "scale")
	if s["logicalType"] == "decimal" && 1 <= precision && precision <= column.MaxDigits && 0 <= scale && scale <= precision {
		return column.DecimalOf(int(precision), int(scale))
	}
	return column.Of(column.Bytes)
}

// define gives n its name, and returns the namespace of what is inside it.
func (p *schemaParser) define(s map[string]any, namespace string, n *node) (*node, string) {
	name := get[string](s, "name")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	} else if own, ok := s["namespace"].(string); ok {
		namespace = own
	}
	p.named[namespace+"."+name], n.name = n, strings.TrimPrefix(namespace+"."+name, ".")
	return n, namespace
}

func (p *schemaParser) lookUp(name, namespace string) (*node, error) {
	for _, full := range []string{name, namespace + "." + name, "." + name} {
		if n := p.named[full]; n != nil && n.typ == nil {
			return &node{shape: recursion, name: n.name, typ: column.Of(column.JSON), children: []*node{n}, weight: 1}, nil
		} else if n != nil {
			return n, nil
		}
	}
	return nil, typed.Corruptf("its schema has the unknown type %.50q", name)
}

func (p *schemaParser) parseRecord(s map[string]any, namespace string) (*node, error) {
	n, namespace := p.define(s, namespace, &node{shape: record})
	var fields column.Schema
	for i, entry := range get[[]any](s, "fields") {
		field, _ := entry.(map[string]any)
		child, err := p.parse(field["type"], namespace)
		if err != nil {
			return nil, err
		}
		n.children, n.into = append(n.children, child), append(n.into, i)
		fields = append(fields, column.Field{Name: get[string](field, "name"), Type: child.typ})
	}
	n.typ = column.StructOf(fields)
	return n, typed.CheckNames(fields)
}

func (p *schemaParser) parseCollection(s map[string]any, name, namespace string) (*node, error) {
	item, err := p.parse(s[map[string]string{"array": "items", "map": "values"}[name]], namespace)
	if err != nil {
		return nil, err
	}
	if name == "array" {
		return &node{shape: array, name: name, typ: column.ListOf(item.typ), children: []*node{item}}, nil
	}
	key := &node{shape: counted, name: "string", typ: column.Of(column.String)}
	return &node{shape: pairs, name: name, typ: column.MapOf(key.typ, item.typ), children: []*node{key, item}}, nil
}

func (p *schemaParser) parseUnion(branches []any, namespace string) (*node, error) {
	n := &node{shape: union, typ: column.Of(column.Null)}
	for _, branch := range branches {
		child, err := p.parse(branch, namespace)
		if err != nil {
			return nil, err
		}
		switch n.children = append(n.children, child); {
		case child.shape == nothing:
		case n.typ.Kind == column.Null && child.typ.Kind != column.Null:
			n.typ = child.typ
		case n.typ.Kind == child.typ.Kind && isNumber(n.typ) && isNumber(child.typ):
			n.typ = column.Of(n.typ.Kind)
		default:
			n.shape, n.typ = mixed, column.Of(column.JSON)
		}
	}
	return n, nil
}

func isNumber(t *column.Type) bool {
	return t.Kind == column.Float || t.Kind == column.Int && (t.Form == column.Plain || t.Form == column.Int32)
}

// project returns a node that reads only what t has, which [typed.Project] cut from n's type.
func (n *node) project(t *column.Type) *node {
	if t == n.typ || n.shape == nothing {
		return n
	}
	cut := *n
	cut.typ, cut.children = t, slices.Clone(n.children)
	if n.shape == union {
		for i, branch := range n.children {
			cut.children[i] = branch.project(t)
		}
		return &cut
	}
	cut.into = slices.Repeat([]int{unwanted}, len(n.children))
	for c, at := range typed.Places(n.typ, t) {
		cut.into[at], cut.children[at] = c, n.children[at].project(t.Fields[c].Type)
	}
	return &cut
}
