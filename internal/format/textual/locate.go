package textual

import (
	"bytes"
	"context"

	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/source"
)

// mostShown is where the text of a located row is cut.
const mostShown = 1 << 20

// Whole returns a request for all of a file.
func Whole(store source.Store, file source.File) tabular.Request {
	return tabular.Request{Store: store, File: file, Length: file.Size}
}

// LineLength returns the length of the line that data starts with, or -1 if it has no ending.
func LineLength(data []byte) int { return bytes.IndexAny(data, "\r\n") }

// Locate does the work of [tabular.Format.Locate]. rowLength measures the row
// that data starts with, or gives -1 if it does not end there.
func (e Encoding) Locate(ctx context.Context, r tabular.Request, positions []int64, rowLength func(data []byte) int, found func(line int64, text []byte)) error {
	in, err := e.Open(ctx, r)
	if err != nil {
		return err
	}
	defer in.Close()
	line := int64(1)
	for _, position := range positions {
		endings, err := in.skipTo(position)
		if err != nil {
			return err
		}
		length := rowLength(in.Data)
		for ; length < 0 && !in.Final && len(in.Data) < mostShown; length = rowLength(in.Data) {
			if err := in.Fill(); err != nil {
				return err
			}
		}
		if length < 0 {
			length = len(in.Data)
		}
		line += endings
		found(line, in.Data[:min(length, mostShown)])
	}
	return nil
}

// skipTo advances to a position, and counts the line endings on the way.
func (in *Input) skipTo(position int64) (endings int64, err error) {
	for in.Position < position && (len(in.Data) > 0 || !in.Final) {
		if len(in.Data) < 2 {
			if err := in.Fill(); err != nil {
				return 0, err
			}
		}
		passed := in.Data[:min(int64(len(in.Data)), position-in.Position)]
		if len(passed) == len(in.Data) && !in.Final {
			passed = bytes.TrimSuffix(passed, []byte{'\r'}) // it may be half of a CRLF
		}
		endings += int64(bytes.Count(passed, []byte{'\n'}))
		if returns := bytes.Count(passed, []byte{'\r'}); returns > 0 {
			endings += int64(returns - bytes.Count(passed, []byte("\r\n")))
		}
		in.Advance(len(passed))
	}
	return endings, nil
}
