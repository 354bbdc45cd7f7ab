package syntax

import (
	"maps"
	"slices"
	"strconv"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/suggest"
)

// scalarKinds has our names and DuckDB's. Its narrower types all mean our one int or float.
var scalarKinds = map[string]column.Kind{
	"bool": column.Bool, "boolean": column.Bool,
	"int": column.Int, "integer": column.Int, "bigint": column.Int, "smallint": column.Int, "tinyint": column.Int,
	"long": column.Int, "int2": column.Int, "int4": column.Int, "int8": column.Int, "int32": column.Int, "int64": column.Int,
	"float": column.Float, "double": column.Float, "real": column.Float, "float4": column.Float, "float8": column.Float,
	"string": column.String, "varchar": column.String, "text": column.String, "char": column.String,
	"bytes": column.Bytes, "blob": column.Bytes, "bytea": column.Bytes, "binary": column.Bytes, "varbinary": column.Bytes,
	"date": column.Date, "timestamp": column.Timestamp, "timestamptz": column.Timestamp, "datetime": column.Timestamp,
	"json": column.JSON,
}

func (p *parser) typeName() *column.Type {
	defer p.descend()()
	t := p.baseType()
	for depth := p.depth; p.next.value == "[" && lex(p.source, p.next.End).value == "]"; depth++ {
		checkDepth(depth, p.advance().Span)
		p.advance()
		t = column.ListOf(t)
	}
	return t
}

func (p *parser) baseType() *column.Type {
	if p.next.kind != word {
		p.expected("a type")
	}
	name := p.advance()
	switch name.value {
	case "decimal", "numeric":
		return p.decimalType()
	case "list", "array":
		closer := p.open()
		element := p.typeName()
		p.expect(closer)
		return column.ListOf(element)
	case "map":
		closer := p.open()
		key := p.typeName()
		p.expect(",")
		value := p.typeName()
		p.expect(closer)
		return column.MapOf(key, value)
	case "struct":
		return p.structType()
	}
	kind, ok := scalarKinds[name.value]
	switch {
	case !ok:
		known := append(slices.Collect(maps.Keys(scalarKinds)), "decimal", "list", "map", "struct")
		name.Fail("unknown type %s%s", p.spelled(name), suggest.Hint(name.value, known))
	case kind == column.Float:
		p.accept("precision")
	case kind == column.Timestamp && p.accept("with"):
		p.expect("time")
		p.expect("zone")
	case kind == column.String && p.accept("("):
		p.integer("a length", 1, 1<<30) // which DuckDB ignores too
		p.expect(")")
	}
	return column.Of(kind)
}

// open passes the bracket before a type's parameters, and returns its partner.
func (p *parser) open() string {
	if p.accept("(") {
		return ")"
	}
	p.expect("<")
	return ">"
}

func (p *parser) decimalType() *column.Type {
	if !p.accept("(") {
		return column.DecimalOf(18, 3)
	}
	t := column.DecimalOf(p.integer("a precision", 1, column.MaxDigits), 0)
	if p.accept(",") {
		t.Scale = p.integer("a scale", 0, t.Precision)
	}
	p.expect(")")
	return t
}

func (p *parser) integer(what string, least, greatest int) int {
	n, err := strconv.Atoi(p.source[p.next.Start:p.next.End])
	if err != nil || n < least || n > greatest {
		p.expected(what + " from " + strconv.Itoa(least) + " to " + strconv.Itoa(greatest))
	}
	p.advance()
	return n
}

func (p *parser) structType() *column.Type {
	var fields column.Schema
	p.separated(p.open(), func() {
		name := p.name()
		if fields.Index(name) >= 0 {
			p.last.Fail("the field %q is named twice", name)
		}
		p.accept(":")
		fields = append(fields, column.Field{Name: name, Type: p.typeName()})
	})
	if fields == nil {
		p.last.Fail("a struct needs a field")
	}
	return column.StructOf(fields)
}
