package expr

import (
	"github.com/go-faster/jx"

	"github.com/rddbatch/rddbatch/internal/column"
)

func checkJSONExtractString(c *call) *Expr {
	e := c.expect(c.args[0], "json", column.JSON, column.String)
	if e.Type.Kind == column.JSON {
		e = c.retag(e, jsonType)
	}
	return c.unquote(c.jsonMember(c.convert(e, jsonType), c.args[1]), stringType)
}

// unquote gives the text within a JSON string, null for a null, and the JSON text of anything else.
func (c *call) unquote(e *Expr, to *column.Type) *Expr {
	return c.as("unquote").total(to, func(n *node) {
		n.writeText(func(dst []byte, i int) []byte {
			n.decoder.ResetBytes(n.in[0].Bytes(i))
			switch n.decoder.Next() {
			case jx.Null:
				n.out.SetNull(i)
			case jx.String:
				if text, err := n.decoder.StrAppend(dst); err == nil {
					return text
				}
			}
			return append(dst, n.in[0].Bytes(i)...)
		})
	}, e)
}

func (c *call) fromJSON(e *Expr, to *column.Type) *Expr {
	switch {
	case to.Kind == column.String && !e.Type.Undeclared:
		return c.retag(e, to)
	case to.Kind == column.String:
		return c.unquote(e, to)
	case len(to.Fields) > 0:
		e.span.Fail("json cannot be cast to %s yet", to)
	}
	return c.convert(c.unquote(e, stringType), to)
}

// asJSON takes text to be JSON already, and writes anything else as JSON.
func (c *call) asJSON(e *Expr) *Expr {
	if e.Type.Kind != column.String {
		return checkToJSON(c.as("to_json", e))
	}
	return c.partial(jsonType, func(n *node) {
		n.out.Data = n.in[0].Data
		copy(n.out.Bounds, n.in[0].Bounds)
		n.eachRow(func(i int) {
			if n.decoder.ResetBytes(n.in[0].Bytes(i)); n.decoder.Validate() != nil {
				n.fail(i, problem("the text is not JSON"))
			}
		})
	}, e)
}

func checkToJSON(c *call) *Expr {
	c.span.Fail("to_json is not there yet")
	return nil
}
