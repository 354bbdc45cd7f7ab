package jsonl

import (
	"bytes"
	"context"
	"errors"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/retry"
)

var errNotObject = errors.New("the row is not a JSON object")

// A reader serves one request.
type reader struct {
	format   *Format
	request  tabular.Request
	decoder  *jsonvalue.Decoder
	delivery *textual.Delivery
	lines    []uint32
}

func (f *Format) newReader(r tabular.Request, yield func(*column.Batch) bool) *reader {
	own := &reader{format: f, request: r, decoder: jsonvalue.NewDecoder(column.StructOf(r.Columns), f.options.Spelling), delivery: textual.NewDelivery(r, yield)}
	if r.AllColumns != nil {
		own.decoder.CollectKeys(r.AllColumns...)
	}
	return own
}

func (r *reader) read(ctx context.Context) error {
	return textual.NameLine(ctx, r.format, r.request, r.readRange(ctx))
}

func (r *reader) readRange(ctx context.Context) (err error) {
	request, base := r.request, int64(0)
	eachBlock := func(block *text.Block) (more bool) {
		more, err = r.readLines(block, base)
		return more
	}
	if request.Offset > 0 || request.Length < request.File.Size {
		isDocument, seekable, headErr := r.format.heads.Of(ctx, request)
		if seekable && !isDocument {
			readErr := text.Read(ctx, request.Store, request.File, request.Offset, request.Length, text.Options{}, eachBlock)
			return errors.Join(readErr, err)
		}
		if headErr != nil || request.Offset > 0 {
			return headErr
		}
	}
	in, isDocument, err := r.format.heads.Open(ctx, textual.Whole(request.Store, request.File))
	if err != nil {
		return err
	}
	defer in.Close()
	if isDocument {
		return r.readDocument(in)
	}
	base = in.Position
	readErr := text.Cut(ctx, in, text.Options{}, eachBlock)
	if errors.Is(readErr, text.ErrLineTooLong) {
		return in.Refuse(readErr)
	}
	return errors.Join(readErr, err)
}

func (r *reader) readLines(block *text.Block, base int64) (more bool, err error) {
	all, lines := block.Lines(), r.lines[:0]
	for i := 1; i < len(all); i += 2 {
		start, end := all[i-1], all[i]
		if block.Data[start] == '{' || len(bytes.Trim(block.Data[start:end], " \t\x1a")) > 0 {
			lines = append(lines, start, end)
		}
	}
	r.lines = lines
	for lines := range textual.Batches(lines, 2) {
		// The decoder scans all that it is given, so it gets only these lines.
		from, to := lines[0], min(int(lines[len(lines)-1])+1, len(block.Data))
		for i := 0; from > 0 && i < len(lines); i++ {
			lines[i] -= from
		}
		var rows *column.Vector
		rows, r.delivery.Failures = r.decoder.DecodeLines(block.Data[from:to], lines, r.delivery.Failures)
		if more, err := r.send(rows, func(row int) int64 { return base + block.Offset + int64(from+lines[2*row]) }); !more {
			return false, err
		}
	}
	return true, nil
}

func (r *reader) send(rows *column.Vector, position func(row int) int64) (more bool, err error) {
	if all := r.request.AllColumns; all != nil && len(r.decoder.Keys()) > len(all) {
		return false, retry.Permanent(tabular.ErrOtherColumn)
	}
	for row, isNull := range rows.Nulls {
		if isNull {
			r.delivery.Failures = append(r.delivery.Failures, spelling.Failure{Row: row, Err: errNotObject})
		}
	}
	for i, met := range r.request.Present {
		r.request.Present[i] = met || r.decoder.Met(i)
	}
	return r.delivery.Send(rows.Children, rows.Len, position)
}
