package csv

import (
	"bytes"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/textual"
)

// A Preamble is all that comes before the first row of a file.
type Preamble struct {
	Length  int
	Columns column.Schema

	// Signature is the same for two files if the rows of one can follow the other's.
	Signature string

	// Header is the cells of the row that names the columns, and Sample those of some
	// rows after it. Both are nil if there is no header.
	Header []string
	Sample [][]string
}

// Preamble returns that of a file which starts with head, after any byte order
// mark. final says that head is all of it.
func (f *Format) Preamble(head []byte, final bool) (Preamble, error) {
	if len(head) > textual.HeadSize {
		head, final = head[:textual.HeadSize], false
	}
	s := f.bestSample(head, final)
	l, length, err := f.layoutOf(s, head, final)
	if err != nil {
		return Preamble{}, err
	}
	signature := fmt.Sprintf("%v %d %d %t %s", l.dialect, len(l.columns), l.spare, l.padded, bytes.TrimRight(head[:length], "\r\n"))
	p := Preamble{Length: length, Columns: l.columns, Signature: signature}
	if !f.options.NoHeader && len(s.rows) > 0 {
		p.Header = s.rows[s.header].cells
		for _, r := range s.rows[s.header+1:] {
			p.Sample = append(p.Sample, r.cells)
		}
	}
	return p, nil
}
