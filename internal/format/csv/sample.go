package csv

import (
	"bytes"
	"slices"
	"strings"
)

// A sample is the first rows of a file, as one dialect reads them.
type sample struct {
	dialect
	from   int
	rows   []sampleRow // without the empty ones
	faults int         // in all of the head

	header int    // in rows
	merit  [3]int // the greater, the likelier the dialect
}

type sampleRow struct {
	row
	cells      []string // without quotes and the spaces around them
	extent     int      // the number of cells up to the last that is not empty
	padded     bool
	afterEmpty bool
}

func takeSample(d dialect, head []byte, from int, final bool) *sample {
	s := &sample{dialect: d, from: from}
	var marks []uint32
	// Rows past the sample matter only if they may tell how quotes are escaped.
	all := bytes.Contains(head, []byte{'\\', d.quote})
	for at, afterEmpty := from, false; at < len(head) && (all || len(s.rows) < sampleRows); {
		marks = marks[:0]
		r := sampleRow{row: d.walkRow(head, at, final, &marks), afterEmpty: afterEmpty}
		if r.next < 0 {
			break
		}
		if r.fault != nil {
			s.faults++
		}
		if len(s.rows) < sampleRows {
			r.readCells(d, head, at, append(marks, uint32(r.end)))
			if afterEmpty = r.extent == 0; !afterEmpty {
				s.rows = append(s.rows, r)
			}
		}
		at = r.next
	}
	return s
}

func (r *sampleRow) readCells(d dialect, head []byte, at int, ends []uint32) {
	r.padded, r.cells = len(ends) > 1, make([]string, len(ends))
	first, line := at, string(head[at:r.end]) // which most cells are part of
	for i, end := range ends {
		field := head[at:end]
		start, stop, quoted := d.inner(field)
		text := line[at-first:][start:stop]
		if quoted && d.lengthBeforeEscape(field[start:stop]) < len(text) {
			copied := []byte(text)
			text = string(copied[:d.unescape(copied)])
		}
		if r.cells[i] = strings.TrimSpace(text); r.cells[i] != "" {
			r.extent = i + 1
		}
		r.padded = r.padded && (i == 0) != bytes.HasPrefix(field, []byte{' '})
		at = int(end) + 1
	}
}

// usualWidth returns the number of cells that most rows have, or the last to tie.
func (s *sample) usualWidth() (width int) {
	counts := map[int]int{}
	for _, r := range s.rows {
		if counts[len(r.cells)]++; counts[len(r.cells)] >= counts[width] {
			width = len(r.cells)
		}
	}
	return width
}

// dataExtent returns how many cells are in use in the rows of a width.
func (s *sample) dataExtent(width int) (extent int) {
	for _, r := range s.rows[s.header:] {
		if len(r.cells) == width {
			extent = max(extent, r.extent)
		}
	}
	return extent
}

// findHeader also judges the dialect: by whether it gives the declared columns,
// then by how many rows agree with the header, then by how many columns it gives.
func (s *sample) findHeader(o Options, usual bool) {
	if len(s.rows) == 0 {
		return
	}
	width, declared := s.usualWidth(), 0
	if o.NoHeader {
		if width == len(o.Names) || s.dataExtent(width) == len(o.Names) {
			declared = 1
		}
	} else {
		// One word above lines such as a|b is likelier a column's name than a title.
		if s.header = s.belowTitle(width); s.header == 1 && !usual && !s.rows[1].afterEmpty && len(s.rows[0].cells) == 1 && !strings.Contains(s.rows[0].cells[0], " ") {
			s.header = 0
		}
		if len(o.Names) > 0 {
			declared = s.preferDeclared(o.Names)
		}
		width = len(s.rows[s.header].cells)
	}
	agreeing := 0
	for _, r := range s.rows[s.header:] {
		if width > 1 && r.fault == nil && (len(r.cells) == width || len(r.cells) == width+1 && r.extent <= width) {
			agreeing++
		}
	}
	s.merit = [3]int{declared, agreeing, width}
}

// outdoes reports whether a rival delimiter is not worth a try: all rows agree with the
// first row, which has all that is declared, and more of the sample's delimiter than of the rival.
func (s *sample) outdoes(rival byte, head []byte, o Options) bool {
	declared, agreeing, width := s.merit[0], s.merit[1], s.merit[2]
	return agreeing > 0 && agreeing == len(s.rows) && (declared >= len(o.Names) || o.NoHeader && declared > 0) &&
		bytes.Count(head[:s.rows[0].end], []byte{rival}) < width-1
}

// preferDeclared moves the header to the row that has the most of the names, if
// any has more, and returns how many that is.
func (s *sample) preferDeclared(names []string) (most int) {
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[strings.ToLower(name)] = true
	}
	count := func(r sampleRow) int {
		found := map[string]bool{}
		for _, cell := range r.cells {
			if name := strings.ToLower(cell); wanted[name] {
				found[name] = true
			}
		}
		return len(found)
	}
	most = count(s.rows[s.header])
	for i := 0; i < min(len(s.rows), titleRows) && most < len(wanted); i++ {
		if n := count(s.rows[i]); n > most {
			s.header, most = i, n
		}
	}
	return most
}

// belowTitle returns the first row that is as wide as the table, if those above
// it look like a title and it does not look like data, and otherwise 0.
func (s *sample) belowTitle(width int) int {
	extent := s.dataExtent(width)
	isComment := func(r sampleRow) bool { return strings.HasPrefix(r.cells[0], "# ") && len(r.cells) != width }
	header := slices.IndexFunc(s.rows, func(r sampleRow) bool { return r.extent >= extent && !isComment(r) })
	if header <= 0 || header > titleRows {
		return 0
	}
	r := s.rows[header]
	isWide := func(above sampleRow) bool {
		return above.extent > 1 && !isComment(above) && !r.afterEmpty && above.extent > min(2, extent-2)
	}
	if slices.ContainsFunc(s.rows[:header], isWide) || !r.afterEmpty && slices.ContainsFunc(r.cells, looksNumeric) {
		return 0
	}
	return header
}

// looksNumeric reports whether a cell is like a number, a date or a time.
func looksNumeric(cell string) bool {
	return strings.ContainsAny(cell, "0123456789") && strings.Trim(cell, "0123456789+-.,:/ ") == ""
}
