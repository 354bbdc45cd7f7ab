package expr

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/suggest"
)

// checkSubscript is a[b] and a.b.
func checkSubscript(c *call) *Expr {
	e, key := c.args[0], c.args[1]
	switch t := c.carried(e).Type; {
	case t.Kind == column.Null:
		return e
	case t.Kind == column.Struct:
		name := c.textSetting(key, "the name of a field")
		i := t.Fields.Index(name)
		if i < 0 {
			key.span.Fail("%s has no field %q%s", excerpt(e), name, suggest.Hint(name, names(t.Fields)))
		}
		return c.field(e, i)
	case t.Kind == column.List:
		return c.total(t.Fields[0].Type, element(0, placeInList), e, c.asInt(key))
	case t.Kind == column.Map:
		e, key = c.searchable(e, key)
		return c.total(e.Type.Fields[1].Type, element(1, placeOfValue), e, key)
	case t.Kind == column.JSON:
		return c.jsonMember(e, key)
	case t.Kind != column.String || key.literal:
		mismatch(declared(e, "looked into", "json"), "a struct, a list, a map or json")
	}
	return c.total(stringType, sliceText, c.asText(e), c.asInt(key), c.asInt(key))
}

// field takes a struct's field, which is null wherever the struct is.
func (c *call) field(e *Expr, index int) *Expr {
	return c.as(opField).build(&Expr{Type: e.Type.Fields[index].Type, index: index, args: []*Expr{e}, run: perTask(func() kernel {
		var view column.Vector
		return func(n *node) {
			view = *n.in[0].Children[index]
			addNulls(n.out, &view)
			view.Nulls, n.result = n.out.Nulls, &view
		}
	})})
}

// element picks from a child of a list or a map. Where find gives -1 the result is null.
func element(child int, find func(n *node, i int) int) kernel {
	return func(n *node) {
		values := n.in[0].Children[child]
		if values.Len == 0 {
			n.out.Reset()
			for range n.rows {
				n.out.AppendNull()
			}
			return
		}
		n.picks = reuse.Slice(n.picks, len(n.rows))
		clear(n.picks)
		n.eachRow(func(i int) {
			if at := find(n, i); at >= 0 {
				n.picks[i] = uint32(at)
			} else {
				n.out.SetNull(i)
			}
		})
		n.result = n.selection.Of(values, n.picks)
		addNulls(n.result, n.out)
	}
}

func placeInList(n *node, i int) int {
	start, end := n.in[0].Range(i)
	switch place := int(n.place(1, i)); {
	case place > 0 && place <= end-start:
		return start + place - 1
	case place < 0 && -place <= end-start:
		return end + place
	}
	return -1
}

// placeOfValue finds the second argument among a list's elements or a map's keys.
func placeOfValue(n *node, i int) int {
	for at, end := n.in[0].Range(i); at < end; at++ {
		if column.Compare(n.in[0].Children[0], at, n.in[1], i) == 0 {
			return at
		}
	}
	return -1
}

// searchable gives one type to a value and to a list's elements or a map's keys.
func (c *call) searchable(container, value *Expr) (*Expr, *Expr) {
	member := *container
	member.Type, member.op, member.value = container.Type.Fields[0].Type, opColumn, nil
	value = c.comparable([]*Expr{&member, c.carried(value)})[1]
	t := column.ListOf(value.Type)
	if container.Type.Kind == column.Map {
		t = column.MapOf(value.Type, Plain(container.Type.Fields[1].Type))
	}
	return c.convert(container, t), value
}

func checkListContains(c *call) *Expr {
	list, value := c.searchable(c.asList(c.args[0]), c.args[1])
	return c.total(boolType, func(n *node) {
		n.eachRow(func(i int) { n.out.Ints[i] = truth(placeOfValue(n, i) >= 0) })
	}, list, value)
}

func checkSlice(c *call) *Expr {
	e, first, last := c.args[0], c.asInt(c.args[1]), c.asInt(c.args[2])
	if e.Type.Kind == column.String || e.Type.Kind == column.Null {
		return c.total(stringType, sliceText, c.asText(e), first, last)
	}
	return c.total(e.Type, func(n *node) {
		n.out.Children[0] = n.in[0].Children[0]
		for i := range n.out.Len {
			start, end := n.in[0].Range(i)
			from, to := n.slicePlaces(i, int64(end-start))
			n.out.Bounds[2*i], n.out.Bounds[2*i+1] = uint32(start+int(from)), uint32(start+int(to))
		}
	}, c.asList(e), first, last)
}

func checkMapKeys(c *call) *Expr {
	e := c.args[0]
	if e.Type.Kind != column.Map {
		mismatch(declared(e, "used as a map", "map<string,string>"), "a map")
	}
	return c.total(column.ListOf(e.Type.Fields[0].Type), func(n *node) {
		n.out.Children[0] = n.in[0].Children[0]
		copy(n.out.Bounds, n.in[0].Bounds)
	}, e)
}

func checkListValue(c *call) *Expr {
	args := c.unify(append(mapped(c.args, c.carried), c.null(nullType))) // which gives [] a type
	return c.build(&Expr{Type: column.ListOf(args[0].Type), mode: lenient, args: args[:len(c.args)], run: func(n *node) {
		n.writeLists(func(elements *column.Vector, i int) {
			for _, v := range n.in {
				elements.AppendFrom(v, i)
			}
		})
	}})
}

func concatLists(n *node) {
	n.writeLists(func(elements *column.Vector, i int) {
		for _, v := range n.in {
			for at, end := v.Range(i); at < end && !v.IsNull(i); at++ {
				elements.AppendFrom(v.Children[0], at)
			}
		}
	})
}

// checkStructValue takes names and values in turn.
func checkStructValue(c *call) *Expr {
	var fields column.Schema
	var values []*Expr
	for i := 0; i < len(c.args); i += 2 {
		name := c.textSetting(c.args[i], "the name of a field")
		if fields.Index(name) >= 0 {
			c.args[i].span.Fail("the field %q is named twice", name)
		}
		fields, values = append(fields, column.Field{Name: name, Type: c.args[i+1].Type}), append(values, c.carried(c.args[i+1]))
	}
	return c.build(&Expr{Type: column.StructOf(fields), mode: lenient, args: values, run: packFields})
}

func packFields(n *node) { copy(n.out.Children, n.in) }

// checkListSum passes over nulls, and gives null if nothing is left.
func checkListSum(c *call) *Expr {
	list := c.asList(c.args[0])
	t := c.addend(c.placed(Scope{Columns: list.Type.Fields}.Column(0))).Type
	return c.partial(sumType(t), func(n *node) {
		values := n.in[0].Children[0]
		n.eachRow(func(i int) {
			exact, float, fits, count := column.Int128{}, 0.0, true, 0
			for at, end := n.in[0].Range(i); at < end && fits; at++ {
				if values.IsNull(at) {
					continue
				}
				if count++; t.Kind == column.Float {
					fits = !isFinite(float) || !isFinite(values.Floats[at]) || isFinite(float+values.Floats[at])
					float += values.Floats[at]
				} else {
					exact, fits = exact.Add(values.Int128(at))
				}
			}
			switch {
			case count == 0:
				n.out.SetNull(i)
			case t.Kind != column.Float:
				n.setExact(i, exact, fits)
			case fits:
				n.out.Floats[i] = float
			default:
				n.fail(i, errOverflow)
			}
		})
	}, c.convert(list, column.ListOf(t)))
}
