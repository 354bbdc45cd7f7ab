package aggregate

import (
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A Lane is values of which a [Reducer] needs all: those of a list or a string_agg,
// in order, or those of the quantiles of one column.
type Lane struct {
	Order []rowcode.Order
	Value rowcode.Layout

	call      Call
	notNull   []int
	result    int
	quantiles []quantile
}

// Rows appends the rows of b that belong in the lane.
func (l *Lane) Rows(rows []uint32, b *column.Batch) []uint32 {
	return Passing(rows, b, l.call.Filter, l.notNull)
}

func (p *Plan) addLane(call Call) error {
	l := &Lane{Order: call.Order, Value: rowcode.Layout{Values: call.Args}, call: call, notNull: call.Args, result: len(p.Results)}
	t := p.schema[call.Args[0]].Type
	switch {
	case call.Func == "list":
		l.notNull, t = nil, column.ListOf(t)
	case call.Func == "string_agg" && t.InData():
		t = column.Of(column.String)
	case call.Func == "quantile_cont" && (t.Kind == column.Float || t.Kind == column.Decimal || t.Kind == column.Timestamp && !t.HasHigh()):
		if i := slices.IndexFunc(p.Lanes, l.poolsWith); i >= 0 {
			l = p.Lanes[i]
		}
		l.Order, l.quantiles = nil, append(l.quantiles, quantile{call.Fraction, len(p.Results)})
	default:
		return fmt.Errorf("%s does not take a column of type %s", call.Func, t)
	}
	if !slices.Contains(p.Lanes, l) {
		p.Lanes = append(p.Lanes, l)
	}
	p.Results = append(p.Results, column.Field{Name: call.Name, Type: t})
	return nil
}

func (l *Lane) poolsWith(other *Lane) bool {
	return other.Pooled() && slices.Equal(l.call.Args, other.call.Args) && slices.Equal(l.call.Filter, other.call.Filter)
}

// A collector takes one lane of one group after the other.
type collector interface {
	add(record []byte)

	// settle follows the last of a group's records, if it has any.
	settle()

	// close ends a group.
	close()

	// results puts vectors with a value for each closed group in their places.
	results(dst []*column.Vector)

	forgetClosed()
}

// A lister is the collector of a list or a string_agg.
type lister struct {
	*Lane
	decoder *rowcode.Decoder
	out     *column.Vector

	kept shuffle.Batch
	ends []int // in kept, of each closed group
}

func (p *Plan) newLister(l *Lane) *lister {
	return &lister{Lane: l, decoder: rowcode.NewDecoder(p.schema, l.Value), out: &column.Vector{Type: p.Results[l.result].Type}}
}

func (c *lister) add(record []byte) { c.kept.Append(record) }
func (c *lister) settle()           {}
func (c *lister) close()            { c.ends = append(c.ends, c.kept.Len()) }

func (c *lister) results(dst []*column.Vector) {
	closed := c.kept.Slice(0, c.closedRecords())
	values, out := c.decoder.Decode(&closed)[0], c.out
	out.Children = nil
	out.Reset()
	start := 0
	for _, end := range c.ends {
		switch {
		case start == end:
			out.AppendNull()
		case c.call.Func == "list":
			out.AppendRange(start, end)
		default:
			out.Extend(appendJoined(out.Data, values, start, end, c.call.Separator))
		}
		start = end
	}
	if c.call.Func == "list" {
		out.Children = []*column.Vector{values}
	}
	dst[c.result] = out
}

func (c *lister) closedRecords() int {
	if len(c.ends) == 0 {
		return 0
	}
	return c.ends[len(c.ends)-1]
}

// forgetClosed keeps only the records of the open group.
func (c *lister) forgetClosed() {
	c.kept.DropFirst(c.closedRecords())
	c.ends = c.ends[:0]
}

func appendJoined(dst []byte, texts *column.Vector, start, end int, separator string) []byte {
	dst = append(dst, texts.Bytes(start)...)
	for i := start + 1; i < end; i++ {
		dst = append(append(dst, separator...), texts.Bytes(i)...)
	}
	return dst
}
