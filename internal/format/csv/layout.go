package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/textual"
)

const (
	// sampleRows is how many rows that are not empty settle a layout.
	sampleRows = 100

	// titleRows is how many of them may stand above the header.
	titleRows = 30

	// maxHead is how far into a file its header must have ended.
	maxHead = 2 << 20
)

// A layout is what the start of a file says about all of it.
type layout struct {
	dialect
	columns column.Schema
	spare   int   // how many empty fields may follow the columns
	padded  bool  // whether a space follows every delimiter
	start   int64 // of the first row of data
}

var undeclared = &column.Type{Kind: column.String, Undeclared: true}

// settle finds a file's layout, and leaves in at the first row of data.
func (f *Format) settle(in *textual.Input) (*layout, error) {
	for size := textual.HeadSize; ; size *= 2 {
		if err := in.FillTo(size + 1); err != nil {
			return nil, err
		}
		head, final := in.Data[:min(size, len(in.Data))], len(in.Data) <= size
		s := f.bestSample(head, final)
		if len(s.rows) < 3 && !final && size < maxHead {
			continue
		}
		l, length, err := f.layoutOf(s, head, final)
		if err != nil {
			return nil, in.Refuse(err)
		}
		in.Advance(length)
		l.start = in.Position
		return l, nil
	}
}

// bestSample reads the head with each delimiter that it may have.
func (f *Format) bestSample(head []byte, final bool) *sample {
	delimiters, from := []byte{f.given.delimiter, ',', ';', '\t', '|'}, 0
	if line := bytes.Trim(head[:max(0, textual.LineLength(head))], `"`); len(line) == 5 && bytes.EqualFold(line[:4], []byte("sep=")) {
		delimiters, from = line[4:], f.given.walkRow(head, 0, true, nil).next
	}
	if f.options.Delimiter != "" || f.options.NoHeader && len(f.options.Names) == 1 {
		delimiters = []byte{f.given.delimiter}
	}
	var best *sample
	for i, delimiter := range delimiters {
		d := f.given
		if d.delimiter = delimiter; i > 0 && (delimiter == delimiters[0] || delimiter == d.quote || best.outdoes(delimiter, head, f.options) || bytes.IndexByte(head, delimiter) < 0) {
			continue
		}
		s := takeSample(d, head, from, final)
		if d.escape = '\\'; s.faults > 0 && f.options.Escape == "" && bytes.Contains(head, []byte{'\\', d.quote}) {
			if escaped := takeSample(d, head, from, final); escaped.faults == 0 {
				s = escaped
			}
		}
		if s.findHeader(f.options, i == 0); best == nil || slices.Compare(s.merit[:], best.merit[:]) > 0 {
			best = s
		}
	}
	return best
}

// layoutOf also returns the length of all that comes before the data.
func (f *Format) layoutOf(s *sample, head []byte, final bool) (l *layout, length int, err error) {
	l, length = &layout{dialect: s.dialect}, s.from
	names := f.options.Names
	switch {
	case len(s.rows) == 0 && !final:
		return nil, 0, fmt.Errorf("no row ends in the first %d MiB: check the format, and the options quote and escape", maxHead>>20)
	case f.options.NoHeader && len(names) == 0 && len(s.rows) > 0:
		names = make([]string, s.usualWidth())
	case f.options.NoHeader || len(s.rows) == 0:
		length = s.from
	case bytes.IndexByte(head[:s.rows[s.header].next], 0) >= 0 && s.delimiter != 0:
		return nil, 0, errors.New("the header has NUL bytes: if the file is text, set encoding, such as utf-16le")
	case s.rows[s.header].fault != nil:
		return nil, 0, fmt.Errorf("in the header, %w", s.rows[s.header].fault)
	default:
		header := s.rows[s.header]
		names, length = header.cells[:max(header.extent, s.dataExtent(len(header.cells)))], header.next
		l.spare, l.padded = len(header.cells)-len(names), header.padded
	}
	if len(names) > textual.MaxColumns {
		return nil, 0, fmt.Errorf("it has %d columns, and the limit is %d", len(names), textual.MaxColumns)
	}
	if data := s.rows[min(s.header+1, len(s.rows)):]; len(data) > 0 && len(names) > 1 && !slices.ContainsFunc(data, func(r sampleRow) bool {
		return r.extent > len(names) || len(r.cells) != len(names)+1
	}) {
		l.spare = max(l.spare, 1)
	}
	l.columns = uniqueColumns(names)
	return l, length, nil
}

// uniqueColumns names blank and repeated columns as DuckDB does.
func uniqueColumns(names []string) (columns column.Schema) {
	uses := map[string]int{}
	for i, name := range names {
		if name == "" {
			name = "column" + strconv.Itoa(i)
		}
		for key := strings.ToLower(name); ; key = strings.ToLower(name) {
			if uses[key]++; uses[key] == 1 {
				break
			}
			name += "_" + strconv.Itoa(uses[key]-1)
		}
		columns = append(columns, column.Field{Name: name, Type: undeclared})
	}
	return columns
}
