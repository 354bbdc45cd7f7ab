// Package builtin holds the jobs that have a command of their own. Each builds
// an rdd graph whose records are blocks of many lines, so that nothing is done
// for each line that can be done for each block.
package builtin

import (
	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/source"
)

// A textBlock is whole lines, which are valid only for the call.
type textBlock struct {
	*text.Block
	store source.Store
	file  *inputsplit.File
}

func textBlocks(s *rdd.Session, paths []string, anyOrder bool) *rdd.Dataset[textBlock] {
	read := func(t *rdd.Task, store source.Store, piece inputsplit.Piece, yield func(textBlock) bool) error {
		return text.Read(t, store, piece.File.File, piece.Offset, piece.Length, text.Options{RefuseUTF16: true}, func(block *text.Block) bool {
			return yield(textBlock{block, store, &piece.File})
		})
	}
	return rdd.ReadFiles(s, rdd.Format[textBlock]{Name: "read", Read: read, AnyOrder: anyOrder}, paths...)
}

const outputBytes = 256 << 10

// lineWriter gathers lines into records for rdd.SaveText, which adds the last
// line's ending.
type lineWriter struct {
	yield func([]byte) bool
	text  []byte
}

func newLineWriter(t *rdd.Task, yield func([]byte) bool) (_ lineWriter, free func()) {
	buffer := memory.From(t).Alloc(outputBytes + outputBytes/4)
	return lineWriter{yield, buffer[:0]}, func() { memory.From(t).Free(buffer) }
}

// endLine ends the line that was appended to w.text, and reports whether more
// are wanted.
func (w *lineWriter) endLine() bool {
	w.text = append(w.text, '\n')
	return len(w.text) < outputBytes || w.flush()
}

func (w *lineWriter) flush() bool {
	lines := w.text
	w.text = w.text[:0]
	return len(lines) == 0 || w.yield(lines[:len(lines)-1])
}
