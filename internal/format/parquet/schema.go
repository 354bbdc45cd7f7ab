package parquet

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// A node is a column or a part of one, with the levels that Parquet gives it.
// The wrapper groups of lists and maps have no node.
//
// A leaf's chunk is a run of entries, each with a definition level, which says
// how far down its path is not null, and a repetition level, which says at what
// depth of list it continues the entry before it.
type node struct {
	typ      *column.Type
	children []*node // one for each of typ.Fields
	levels

	// Of a leaf.
	index    int // among the chunks of a row group
	path     []string
	physical format.Type
	opaque   bool // annotated in a way that is not read, so its order is unknown
	width    int  // of a plain value in bytes; 0 for booleans and byte arrays
}

type levels struct {
	exists  int32 // the least definition level at which the node has a value or a null
	defined int32 // the least at which it has a value
	depth   int32 // how many lists and maps are around it
}

// inside returns the levels of the elements of a list.
func (l levels) inside() levels { return levels{l.defined + 1, l.defined + 1, l.depth + 1} }

func (n *node) isLeaf() bool { return n.path != nil }

func (n *node) name() string { return strings.Join(n.path, ".") }

func (n *node) leaves(found []*node) []*node {
	if n.isLeaf() {
		return append(found, n)
	}
	for _, child := range n.children {
		found = child.leaves(found)
	}
	return found
}

// An element is a part of the schema as the file lists it.
type element struct {
	*format.SchemaElement
	children []*element
	path     []string
}

type schemaParser struct {
	rest   []format.SchemaElement
	leaves int
}

// parseSchema returns a struct of the file's columns.
func parseSchema(elements []format.SchemaElement) (*node, error) {
	if len(elements) > typed.MaxFields {
		return nil, typed.Refusef("its schema has more than %d fields", typed.MaxFields)
	}
	p := schemaParser{rest: elements}
	root, err := p.element(nil, 0)
	if err != nil {
		return nil, err
	}
	return p.structOf(root, levels{})
}

func (p *schemaParser) element(parent []string, depth int) (*element, error) {
	if len(p.rest) == 0 {
		return nil, typed.Corruptf("its schema is incomplete")
	}
	if depth > typed.MaxDepth {
		return nil, typed.Refusef("its schema is nested more than %d deep", typed.MaxDepth)
	}
	e := &element{SchemaElement: &p.rest[0]}
	if p.rest = p.rest[1:]; depth > 0 {
		e.path = slices.Concat(parent, []string{e.Name})
	}
	for range e.NumChildren.V {
		child, err := p.element(e.path, depth+1)
		if err != nil {
			return nil, err
		}
		e.children = append(e.children, child)
	}
	return e, nil
}

func (e *element) repeated() bool { return e.RepetitionType.V == format.Repeated }

func (e *element) is(converted deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == converted
}

// field returns the node of e, with its repetition taken into account.
func (p *schemaParser) field(e *element, at levels) (*node, error) {
	if e.repeated() {
		return p.listOf(p.value, e, at)
	}
	if e.RepetitionType.V == format.Optional {
		at.defined++
	}
	return p.value(e, at)
}

// value returns the node of one value of e.
func (p *schemaParser) value(e *element, at levels) (*node, error) {
	if len(e.children) == 0 {
		p.leaves++
		return newLeaf(e, at, p.leaves-1)
	}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	isMap = isMap || e.is(deprecated.Map) || e.is(deprecated.MapKeyValue)
	isList = isList || e.is(deprecated.List)
	inner := e.children[0]
	switch {
	case len(e.children) > 1 || !inner.repeated() || !isMap && !isList:
		return p.structOf(e, at)
	case isMap && len(inner.children) == 2:
		pair, err := p.structOf(inner, at.inside())
		if err != nil {
			return nil, err
		}
		return &node{typ: column.MapOf(pair.children[0].typ, pair.children[1].typ), children: pair.children, levels: at}, nil
	case len(inner.children) != 1 || inner.children[0].repeated() || inner.Name == "array" || inner.Name == e.Name+"_tuple":
		// The older, two-level list: what repeats is the element itself.
		return p.listOf(p.value, inner, at)
	}
	return p.listOf(p.field, inner.children[0], at)
}

func (p *schemaParser) listOf(parse func(*element, levels) (*node, error), e *element, at levels) (*node, error) {
	item, err := parse(e, at.inside())
	if err != nil {
		return nil, err
	}
	return &node{typ: column.ListOf(item.typ), children: []*node{item}, levels: at}, nil
}

func (p *schemaParser) structOf(e *element, at levels) (*node, error) {
	n := &node{typ: column.StructOf(nil), levels: at}
	for _, child := range e.children {
		field, err := p.field(child, at)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, field)
		n.typ.Fields = append(n.typ.Fields, column.Field{Name: child.Name, Type: field.typ})
	}
	return n, typed.CheckNames(n.typ.Fields)
}

var plainWidths = map[format.Type]int{
	format.Boolean: 0, format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8, format.ByteArray: 0,
}

func newLeaf(e *element, at levels, index int) (*node, error) {
	n := &node{levels: at, index: index, path: e.path, physical: e.Type.V}
	var known bool
	if n.width, known = plainWidths[n.physical]; n.physical == format.FixedLenByteArray {
		n.width, known = int(e.TypeLength.V), e.TypeLength.V > 0
	}
	if !known || !e.Type.Valid {
		return nil, typed.Corruptf("column %s has no type", n.name())
	}
	logical := logicalType(e.SchemaElement)
	n.typ = leafType(n, logical)
	n.opaque = n.typ.Kind == column.Bytes && (logical != nil || e.ConvertedType.Valid)
	if d, ok := logical.(*format.DecimalType); ok && n.typ.Kind != column.Decimal && !n.opaque {
		return nil, typed.Corruptf("column %s is a decimal(%d,%d) in %s", n.name(), d.Precision, d.Scale, n.physical)
	}
	return n, nil
}
