package expr

import (
	"bytes"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
)

// A reader gives the values that some JSON text holds, and the rows that it could not read.
type reader func(*column.Vector, []spelling.Failure) (*column.Vector, []spelling.Failure)

// reading makes a node that reads JSON text.
func (c *call) reading(e *Expr, to *column.Type, newReader func() reader) *Expr {
	return c.build(&Expr{Type: to, mode: lenient, args: []*Expr{e}, fallible: true, run: perTask(func() kernel {
		read := newReader()
		var failures []spelling.Failure
		return func(n *node) {
			n.result, failures = read(n.in[0], failures[:0])
			for _, f := range failures {
				n.result.SetNull(f.Row)
				n.report(f.Row, f.Err)
			}
		}
	})})
}

func (c *call) decode(e *Expr, to *column.Type) *Expr {
	return c.reading(e, to, func() reader { return jsonvalue.NewDecoder(to, spelling.Options{Zone: c.Zone}).Decode })
}

// decodeIf reads the objects or the arrays, by their opening bracket, and gives null for other values.
func (c *call) decodeIf(opener string, e *Expr, to *column.Type) *Expr {
	return c.as(opCast).decode(c.as("only "+opener).total(e.Type, func(n *node) {
		n.viewText(func(text []byte, i int) (start, end int) {
			if !bytes.HasPrefix(bytes.TrimSpace(text), []byte(opener)) {
				n.out.SetNull(i)
			}
			return 0, len(text)
		})
	}, e), to)
}

// fromJSON casts JSON. As text, json is as it was written, but an undeclared string loses its quotes.
func (c *call) fromJSON(e *Expr, to *column.Type) *Expr {
	switch {
	case to.Kind != column.String:
		return c.decode(e, to)
	case e.Type.Undeclared:
		e = c.as("unquote").build(&Expr{Type: stringType, mode: lenient, args: []*Expr{e}, run: perTask(func() kernel {
			var unquoter jsonvalue.Unquoter
			return func(n *node) { n.result = unquoter.Of(n.in[0]) }
		})})
	}
	return c.retag(e, to)
}

// jsonMember is a.b and a[i]. It reads the value as a struct of the one field, or as a list.
func (c *call) jsonMember(e, key *Expr) *Expr {
	if key.Type.Kind == column.Int {
		declared(e, "indexed, since a list counts from 1 and json from 0", "list<string> or json")
	}
	for _, step := range c.path(key) {
		if step.ByKey {
			e = c.field(c.decodeIf("{", e, column.StructOf(column.Schema{{Name: step.Key, Type: e.Type}})), 0)
		} else {
			place := c.integer(intType, int64(step.Index+bit(step.Index >= 0)))
			e = checkSubscript(c.as("[]", c.jsonElements(e), place))
		}
	}
	return e
}

// jsonElements is null for anything but an array.
func (c *call) jsonElements(e *Expr) *Expr {
	return c.decodeIf("[", e, column.ListOf(e.Type))
}

func (c *call) path(e *Expr) []jsonvalue.Step {
	if e.Type.Kind == column.Int {
		return []jsonvalue.Step{{Index: int(min(c.setting(e, "a place in JSON").Ints[0], maxText)), ByItem: true}}
	}
	steps, err := jsonvalue.ParsePath(c.textSetting(e, "a JSON path"))
	if err != nil {
		e.span.Fail("%v", err)
	}
	return steps
}

func checkJSONExtractString(c *call) *Expr {
	e, steps := c.expect(c.args[0], "json", column.String, column.JSON), c.path(c.args[1])
	return c.reading(e, stringType, func() reader { return jsonvalue.NewExtractor(steps).Text })
}

func checkToJSON(c *call) *Expr {
	return c.total(jsonType, perTask(func() kernel {
		encoder := jsonvalue.NewEncoder(c.Zone)
		return func(n *node) {
			n.writeText(func(dst []byte, i int) []byte { return encoder.Append(dst, n.in[0], i) })
		}
	}), c.carried(c.args[0]))
}
