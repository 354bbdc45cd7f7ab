package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/segmentio/asm/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/scan"
)

// A reader turns indexed blocks into batches.
type reader struct {
	layout     *layout
	index      *index
	nullValues []string
	keepsEmpty bool // whether a row with no text counts as any other
	parser     *spelling.Parser
	delivery   *textual.Delivery

	fields  []*field // that are wanted, once each
	wanted  []wantedColumn
	columns []*column.Vector
	rows    []uint32 // for each sound row of the block, which of the marks is before it

	evenRows []uint32      // what rows is for even blocks, as far as they have come
	oddRows  []uint32      // the memory of rows for the others
	squeezed scan.Squeezed // the block with its doubled quotes made single, or empty until that is needed
}

// A field is the text of one of the file's columns.
type field struct {
	place int
	text  column.Vector
}

type wantedColumn struct {
	name    string
	field   *field
	decoder *jsonvalue.Decoder // of a type that is spelled in JSON
}

func newReader(l *layout, o Options, request tabular.Request, yield func(*column.Batch) bool) (*reader, error) {
	r := &reader{
		layout: l, index: newIndex(l.dialect, len(l.columns)), nullValues: o.NullValues, parser: spelling.NewParser(o.Spelling),
		delivery: textual.NewDelivery(request, yield), columns: column.NewBatch(request.Columns).Columns,
	}
	r.parser.BlankIsNull = true
	if len(l.columns) == 0 {
		return r, nil
	}
	fields := make([]*field, len(l.columns))
	for i, c := range request.Columns {
		place := i
		if i >= len(l.columns) || l.columns[i].Name != c.Name {
			place = l.columns.Index(c.Name)
		}
		if place < 0 {
			return nil, fmt.Errorf("there is no column %q: the header has %s", c.Name, listNames(l.columns))
		}
		if fields[place] == nil {
			fields[place] = &field{place, column.Vector{Type: undeclared}}
			r.fields = append(r.fields, fields[place])
		}
		w := wantedColumn{name: c.Name, field: fields[place]}
		if c.Type.Kind >= column.JSON {
			w.decoder = jsonvalue.NewDecoder(c.Type, o.Spelling)
		}
		if r.wanted = append(r.wanted, w); request.Present != nil {
			request.Present[i] = true
		}
	}
	return r, nil
}

func listNames(columns column.Schema) string {
	const most = 20
	var names []string
	for _, c := range columns[:min(len(columns), most)] {
		names = append(names, fmt.Sprintf("%q", spelling.Excerpt([]byte(c.Name))))
	}
	if len(columns) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// run reads the rows that start before end.
func (r *reader) run(in *textual.Input, end int64) error {
	return r.index.eachBlock(in, end, func() (bool, error) {
		if err := r.findRows(in); err != nil {
			return false, err
		}
		if len(r.rows) == 0 {
			return r.delivery.Send(nil, 0, nil)
		}
		data := in.Data[:min(len(in.Data), int(r.index.ends[len(r.index.ends)-1]))]
		hasText := slices.ContainsFunc(r.columns, func(v *column.Vector) bool { return v.Type.Kind == column.String })
		checkText := hasText && !r.index.ascii && !utf8.Valid(data)
		r.squeezed.Data = r.squeezed.Data[:0]
		for rows := range textual.Batches(r.rows, 1) {
			r.convert(data, rows, checkText)
			position := func(row int) int64 { return in.Position + int64(r.index.marks[rows[row]]+1) }
			if more, err := r.delivery.Send(r.columns, len(rows), position); !more {
				return false, err
			}
		}
		return true, nil
	})
}

// findRows lists the block's sound rows, and rejects the bad ones.
func (r *reader) findRows(in *textual.Input) error {
	marks, width := r.index.marks, len(r.layout.columns)
	if r.index.even {
		for len(r.evenRows) < len(r.index.ends) {
			r.evenRows = append(r.evenRows, uint32(len(r.evenRows)*width))
		}
		r.rows = r.evenRows[:len(r.index.ends)]
		return nil
	}
	rows := reuse.Slice(r.oddRows, len(r.index.ends))
	count, first, spoiled := 0, 0, len(r.index.faults) > 0
	for _, end := range r.index.ends {
		last := first + width
		// A row that is little more than its delimiters may be an empty one.
		if last >= len(marks) || marks[last] != end || int(end-marks[first]) <= width+1 || spoiled {
			for last = first + 1; marks[last] != end; {
				last++
			}
			switch keep, reason := r.examine(in.Data, marks[first:last+1]); {
			case errors.Is(reason, errOpenQuote):
				return &textual.RowError{Position: in.Position + int64(marks[first]+1), Reason: reason}
			case reason != nil:
				r.delivery.Reject(in.Position+int64(marks[first]+1), reason)
				fallthrough
			case !keep:
				first = last
				continue
			}
		}
		rows[count] = uint32(first)
		count, first = count+1, last
	}
	r.rows, r.oddRows = rows[:count], rows
	return nil
}

// examine judges an unusual row, given the marks around its fields.
func (r *reader) examine(data []byte, marks []uint32) (keep bool, reason error) {
	l, fields := r.layout, len(marks)-1
	end, width := marks[fields], len(l.columns)
	if fault := r.index.faults[end]; fault != nil {
		return false, fault
	}
	isEmptyFrom := func(field int) bool {
		return len(bytes.Trim(data[marks[field]+1:end], string([]byte{l.delimiter, '\r'}))) == 0
	}
	switch {
	case fields == width && (width == 1 || r.keepsEmpty):
		return true, nil
	case r.keepsEmpty:
	case isEmptyFrom(0), fields == 1 && len(bytes.Trim(data[marks[0]+1:end], " \t\r\x1a")) == 0:
		return false, nil
	case fields == width, fields > width && fields <= width+l.spare && isEmptyFrom(width):
		return true, nil
	}
	reason = fmt.Errorf("expected %d fields and found %d", width, fields)
	if l.escape == l.quote && bytes.Contains(data[marks[0]+1:end], []byte{'\\', l.quote}) {
		reason = fmt.Errorf(`%w: set escape to "\" if quotes are written \"`, reason)
	}
	return false, reason
}

var nullWords = map[string]bool{"null": true, "none": true, "na": true, "n/a": true, "#n/a": true, "nan": true, `\n`: true, "-": true}

func (r *reader) convert(data []byte, rows []uint32, checkText bool) {
	for _, f := range r.fields {
		r.cut(f, data, rows)
	}
	failures := r.delivery.Failures
	for i, w := range r.wanted {
		first := len(failures)
		if checkText && r.columns[i].Type.Kind == column.String {
			failures = spelling.CheckUTF8(&w.field.text, failures)
		}
		if w.decoder != nil {
			r.columns[i], failures = w.decoder.Decode(&w.field.text, failures)
		} else {
			failures = r.parser.Parse(r.columns[i], &w.field.text, failures)
		}
		for f := first; f < len(failures); f++ {
			if text := w.field.text.Bytes(failures[f].Row); nullWords[string(bytes.ToLower(text))] {
				failures[f].Err = fmt.Errorf("%w: if it means null, add it to null_values", failures[f].Err)
			}
		}
		spelling.Within(w.name, failures[first:])
	}
	r.delivery.Failures = failures
}

// cut finds a field's text in each row.
func (r *reader) cut(f *field, data []byte, rows []uint32) {
	v, x := &f.text, r.index
	v.Resize(len(rows))
	v.Data = data
	anyEmpty := scan.Between(v.Bounds, x.marks[f.place:], rows)
	if x.returns && f.place == len(r.layout.columns)-1 {
		anyEmpty = trimReturns(v.Bounds, data) || anyEmpty
	}
	if anyEmpty {
		v.Nulls = slices.Grow(v.Nulls, len(rows))[:len(rows)]
		for i := range v.Nulls {
			v.Nulls[i] = v.Bounds[2*i] == v.Bounds[2*i+1]
		}
	}
	switch {
	case x.untidy || r.layout.padded:
		r.unquoteUntidy(v)
	case x.quotes:
		r.unquote(v)
	}
	for _, null := range r.nullValues {
		for i := range rows {
			if string(v.Bytes(i)) == null {
				v.SetNull(i)
			}
		}
	}
}

func trimReturns(bounds []uint32, data []byte) (anyEmpty bool) {
	for i := 1; i < len(bounds); i += 2 {
		if start, end := bounds[i-1], bounds[i]; start < end && data[end-1] == '\r' {
			bounds[i], anyEmpty = end-1, anyEmpty || start == end-1
		}
	}
	return anyEmpty
}

// unquote is for fields that are bare, or start and end with a quote.
func (r *reader) unquote(v *column.Vector) {
	d, data, bounds := r.layout.dialect, v.Data, v.Bounds
	if !trimQuotes(bounds, data, d.quote) || !r.index.escapes {
		return
	}
	if d.escape == d.quote {
		if len(r.squeezed.Data) == 0 {
			r.squeezed.Fill(data, r.index.quoteMask)
		}
		r.squeezed.Move(bounds)
		v.Data = r.squeezed.Data
		return
	}
	for i := 1; i < len(bounds); i += 2 {
		start, end := bounds[i-1], bounds[i]
		if start > 0 && data[start-1] == d.quote {
			bounds[i] = start + uint32(d.unescape(data[start:end]))
		}
	}
}

func trimQuotes(bounds []uint32, data []byte, quote byte) (anyQuoted bool) {
	for i := 1; i < len(bounds); i += 2 {
		if start, end := bounds[i-1], bounds[i]; start < end && data[start] == quote {
			bounds[i-1], bounds[i], anyQuoted = start+1, end-1, true
		}
	}
	return anyQuoted
}

func (r *reader) unquoteUntidy(v *column.Vector) {
	for i := range v.Len {
		text := v.Bytes(i)
		start, end, quoted := r.layout.inner(text)
		if quoted {
			end = start + r.layout.unescape(text[start:end])
		} else if r.layout.padded && end > 0 && text[0] == ' ' {
			if start++; start == end {
				v.SetNull(i)
			}
		}
		v.Bounds[2*i], v.Bounds[2*i+1] = v.Bounds[2*i]+uint32(start), v.Bounds[2*i]+uint32(end)
	}
}
