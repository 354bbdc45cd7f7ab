package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/textual"
)

// maxRecord is the length of the longest row of a document, and of the longest
// string outside its rows.
const maxRecord = 32 << 20

const spaces = " \t\r\n"

// errEnough unwinds the walk when no more rows are wanted.
var errEnough = errors.New("enough rows")

// A document is walked token by token, but for its rows, which go to the decoder
// in batches.
type document struct {
	*reader
	in        *textual.Input
	found     bool // whether the path has led to anything
	rows      *column.Vector
	positions []int64
}

// readDocument also takes documents that follow each other, as jq prints them.
func (r *reader) readDocument(in *textual.Input) error {
	d := &document{reader: r, in: in, rows: column.NewVector(column.Of(column.JSON))}
	_, err := d.peek()
	empty := len(in.Data) == 0
	for err == nil && len(in.Data) > 0 {
		if err = d.walk(r.format.records, true, 0); err == nil {
			_, err = d.peek()
		}
	}
	if err == nil {
		err = d.flush()
	}
	switch {
	case errors.Is(err, errEnough):
		return nil
	case err == nil && !d.found && !empty:
		return in.Refuse(fmt.Errorf("the document has nothing at %s: check the option records", r.format.options.Records))
	}
	return err
}

func (d *document) fault(reason error) error {
	return &textual.RowError{Position: d.in.Position, Reason: reason}
}

func (d *document) unexpected() error {
	if len(d.in.Data) == 0 {
		return d.fault(fmt.Errorf("%w: the document ends too soon", jsonvalue.ErrSyntax))
	}
	return d.fault(fmt.Errorf("%w: unexpected %q", jsonvalue.ErrSyntax, d.in.Data[:1]))
}

// peek skips white space and returns the next byte, or 0 at the end.
func (d *document) peek() (byte, error) {
	for in := d.in; ; {
		for i, c := range in.Data {
			if c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
				in.Advance(i)
				return c, nil
			}
		}
		if in.Advance(len(in.Data)); in.Final {
			return 0, nil
		}
		if err := in.Fill(); err != nil {
			return 0, err
		}
	}
}

// value returns the text of the next value, and stays before it.
func (d *document) value() ([]byte, error) {
	_, err := d.peek()
	for in := d.in; err == nil; err = in.Fill() {
		switch length := valueLength(in.Data); {
		case length == 0 || len(in.Data) == 0:
			return nil, d.unexpected()
		case length > maxRecord || length < 0 && len(in.Data) > maxRecord:
			return nil, d.fault(fmt.Errorf("the value is longer than the limit of %d MiB: set records to the path of the array of rows", maxRecord>>20))
		case length > 0:
			return in.Data[:length], nil
		case in.Final:
			return nil, d.fault(fmt.Errorf("%w: the document ends inside this value", jsonvalue.ErrSyntax))
		}
	}
	return nil, err
}

// scalar takes a key, or a value that is not nested.
func (d *document) scalar(into any) error {
	text, err := d.value()
	if err != nil {
		return err
	}
	if json.Unmarshal(text, into) != nil {
		return d.fault(fmt.Errorf("%w: %q", jsonvalue.ErrSyntax, spelling.Excerpt(text)))
	}
	d.in.Advance(len(text))
	return nil
}

// walk takes a value. If it is on the path, the rows lie at what is left of that.
func (d *document) walk(path []jsonvalue.Step, onPath bool, depth int) error {
	opener, err := d.peek()
	arrived := onPath && len(path) == 0
	d.found = d.found || arrived
	switch {
	case err != nil:
		return err
	case depth >= jsonvalue.MaxDepth:
		return d.fault(jsonvalue.ErrDepth)
	case arrived && opener == '[':
		return d.items(']', d.elements)
	case arrived && opener == '{':
		return d.row()
	case arrived && opener != 'n':
		return d.fault(errors.New("expected an array of rows here"))
	case opener != '[' && opener != '{':
		return d.scalar(new(json.RawMessage))
	}
	var step jsonvalue.Step
	if onPath {
		step, path = path[0], path[1:]
	}
	if opener == '[' {
		return d.items(']', func(i int) error { return d.walk(path, step.ByItem && step.Index == i, depth+1) })
	}
	return d.items('}', func(int) error {
		key, err := d.key()
		if err != nil {
			return err
		}
		return d.walk(path, step.ByKey && step.Key == key, depth+1)
	})
}

func (d *document) key() (key string, err error) {
	if err := d.expect('"'); err != nil {
		return "", err
	}
	if err := d.scalar(&key); err != nil {
		return "", err
	}
	if err := d.expect(':'); err != nil {
		return "", err
	}
	d.in.Advance(1)
	return key, nil
}

func (d *document) expect(want byte) error {
	c, err := d.peek()
	if err == nil && c != want {
		return d.unexpected()
	}
	return err
}

// items takes an array or an object, and calls take for each of its items.
func (d *document) items(closer byte, take func(index int) error) error {
	d.in.Advance(1)
	for i := 0; ; i++ {
		switch c, err := d.peek(); {
		case err != nil:
			return err
		case c == closer:
			d.in.Advance(1)
			return nil
		case i > 0 && c != ',':
			return d.unexpected()
		case i > 0:
			d.in.Advance(1)
		}
		if err := take(i); err != nil {
			return err
		}
	}
}

// elements takes one element of the array of rows, or if the array is proving
// long, all that the decoder can read where they lie.
func (d *document) elements(index int) error {
	const long = 64
	if index < long {
		return d.row()
	}
	if err := d.flush(); err != nil {
		return err
	}
	in := d.in
	if err := in.FillTo(textual.BlockSize); err != nil {
		return err
	}
	rows, failures := d.decoder.DecodeElements(in.Data[:min(len(in.Data), textual.BlockSize)], d.delivery.Failures)
	if rows.Len == 0 {
		return d.row()
	}
	_, end := d.decoder.Bounds(rows.Len - 1)
	defer in.Advance(end)
	return d.deliver(rows, failures, func(row int) int64 {
		start, _ := d.decoder.Bounds(row)
		return in.Position + int64(start)
	})
}

func (d *document) deliver(rows *column.Vector, failures []spelling.Failure, position func(row int) int64) error {
	d.delivery.Failures = failures
	more, err := d.send(rows, position)
	if err == nil && !more {
		return errEnough
	}
	return err
}

func (d *document) row() error {
	text, err := d.value()
	if err != nil {
		return err
	}
	d.rows.AppendBytes(text)
	d.positions = append(d.positions, d.in.Position)
	if d.in.Advance(len(text)); d.rows.Len < column.BatchRows && len(d.rows.Data) < textual.BlockSize {
		return nil
	}
	return d.flush()
}

func (d *document) flush() error {
	if d.rows.Len == 0 {
		return nil
	}
	rows, failures := d.decoder.Decode(d.rows, d.delivery.Failures)
	for _, f := range failures {
		// Where a row is not JSON, the place of the next is in doubt too.
		if errors.Is(f.Err, jsonvalue.ErrSyntax) {
			return &textual.RowError{Position: d.positions[f.Row], Reason: f.Err}
		}
	}
	err := d.deliver(rows, failures, func(row int) int64 { return d.positions[row] })
	d.rows.Reset()
	d.positions = d.positions[:0]
	return err
}

var nesting = [256]int8{'{': 1, '[': 1, '}': -1, ']': -1}

// valueLength measures the value that data starts with by its brackets and
// quotes alone. It returns -1 if the value does not end in data.
func valueLength(data []byte) int {
	if len(data) > 0 && data[0] != '"' && nesting[data[0]] <= 0 {
		return bytes.IndexAny(data, ",]}"+spaces)
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		if depth += int(nesting[data[i]]); data[i] == '"' {
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		}
		if depth == 0 && i < len(data) {
			return i + 1
		}
	}
	return -1
}
