package expr

import (
	"strconv"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/expr/syntax"
)

// constant makes a node of a copy of value's first entry.
func (c *call) constant(value *column.Vector) *Expr {
	own := column.NewVector(value.Type)
	own.AppendFrom(value, 0)
	return &Expr{Type: value.Type, op: "constant", value: own, span: c.span, source: c.text, size: 1}
}

func (c *call) null(t *column.Type) *Expr {
	v := column.NewVector(t)
	v.AppendNull()
	return c.constant(v)
}

// integer makes a constant of a type that is held in Ints alone.
func (c *call) integer(t *column.Type, n int64) *Expr {
	return c.constant(&column.Vector{Type: t, Len: 1, Ints: []int64{n}})
}

func (c *call) numeral(n int64) *Expr {
	e := c.integer(intType, n)
	e.numeral = true
	return e
}

func (c *call) quoted(text string) *Expr {
	v := column.NewVector(stringType)
	v.AppendBytes([]byte(text))
	e := c.constant(v)
	e.literal = true
	return e
}

// number makes an int, or else a decimal with the digits as written, or else a float.
func (c *call) number() *Expr {
	if n, err := strconv.ParseInt(c.name, 10, 64); err == nil {
		return c.numeral(n)
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(c.name, "-"), ".")
	if digits := len(whole) + len(fraction); digits <= column.MaxDigits && !strings.ContainsAny(c.name, "eE") {
		return c.as(opCast).parse(c.quoted(c.name), column.DecimalOf(digits, len(fraction)), '.')
	}
	f, err := strconv.ParseFloat(c.name, 64)
	if err != nil {
		c.span.Fail("this number is too large for a float")
	}
	return c.constant(&column.Vector{Type: floatType, Len: 1, Floats: []float64{f}})
}

func (k *checker) lookUp(n *syntax.Node) Param {
	if k.Param == nil {
		n.Fail("there are no parameters here")
	}
	p, err := k.Param(n.Text)
	if err != nil {
		n.Fail("%v", err)
	}
	return p
}

func (c *call) param() *Expr {
	p := c.lookUp(c.node)
	switch value := p.Value.(type) {
	case int64:
		return c.numeral(value)
	case Date:
		return c.integer(dateType, int64(value))
	case time.Time:
		return c.integer(timestampType, value.UnixMicro())
	case time.Duration:
		return c.intervalOf(syntax.Unit{Micros: value.Microseconds()})
	case string:
		return c.quoted(value)
	default:
		return c.quoted(p.Text)
	}
}

func (c *call) template() *Expr {
	var text strings.Builder
	for _, part := range c.node.Args {
		if part.Kind == syntax.Param {
			text.WriteString(c.lookUp(part).Text)
		} else {
			text.WriteString(part.Text)
		}
	}
	return c.quoted(text.String())
}
