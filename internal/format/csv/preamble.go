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
}

// Preamble returns that of a file which starts with head, after any byte order
// mark. final says that head is all of it.
func (f *Format) Preamble(head []byte, final bool) (Preamble, error) {
	if len(head) > textual.HeadSize {
		head, final = head[:textual.HeadSize], false
	}
	l, length, err := f.layoutOf(f.bestSample(head, final), head, final)
	if err != nil {
		return Preamble{}, err
	}
	signature := fmt.Sprintf("%v %d %d %t %s", l.dialect, len(l.columns), l.spare, l.padded, bytes.TrimRight(head[:length], "\r\n"))
	return Preamble{length, l.columns, signature}, nil
}
