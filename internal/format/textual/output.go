package textual

import (
	"io"
	"sync"

	"github.com/rddbatch/rddbatch/internal/column"
)

// An Output is a [tabular.Writer] for a format that spells one row at a time.
// It holds no buffer between batches, so thousands can be open at once.
type Output struct {
	To io.Writer

	// Start and End are written around the rows, even if there are none.
	Start, End []byte

	// AppendRow appends a row with its ending.
	AppendRow func(dst []byte, batch *column.Batch, row int) []byte
}

var buffers = sync.Pool{New: func() any { return new(make([]byte, 0, 2*BlockSize)) }}

// Write implements tabular.Writer.
func (o *Output) Write(batch *column.Batch) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	text := append(*buffer, o.Start...)
	o.Start = nil
	for row := range batch.Len {
		if len(text) >= BlockSize {
			if _, err := o.To.Write(text); err != nil {
				return err
			}
			text = text[:0]
		}
		text = o.AppendRow(text, batch, row)
	}
	_, err := o.To.Write(text)
	return err
}

// Buffered implements tabular.Writer.
func (o *Output) Buffered() int64 { return int64(len(o.Start) + len(o.End)) }

// Close implements tabular.Writer.
func (o *Output) Close() error {
	_, err := o.To.Write(append(o.Start, o.End...))
	return err
}
