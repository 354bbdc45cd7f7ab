// Package input implements the input formats of Hadoop Streaming: how each cuts
// files into splits (plan.go), and which keys and values it reads from one (read.go).
// Both are as in Hadoop, since a script can see where its split starts and ends.
package input

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/source"
)

// A Kind is one of Hadoop's input formats.
type Kind int

// The kinds.
const (
	Text Kind = iota
	KeyValueText
	NLine
	CombineText
	Sequence
	SequenceAsText
	XML
)

// A Format is a kind and its settings. It is plain data.
type Format struct {
	Kind      Kind
	Splitting inputsplit.HadoopOptions
	Lines     text.Options

	Separator   string // of KeyValueText
	LinesPerMap int    // of NLine
	MaxSize     int64  // of a split of CombineText, if positive
	Begin, End  string // of a record of XML

	// OmitKeys spares making the offsets of lines, which nobody will read.
	OmitKeys bool
}

// Plan returns the splits in the order of their map tasks.
func (f Format) Plan(ctx context.Context, stores source.Resolver, files []inputsplit.File) (splits []inputsplit.Split, err error) {
	switch f.Kind {
	case NLine:
		for _, file := range files {
			if splits, err = f.appendLineSplits(ctx, stores, splits, file); err != nil {
				return nil, err
			}
		}
	case CombineText:
		splits = f.combine(files)
	case Sequence, SequenceAsText:
		const syncInterval = 100 << 10
		f.Splitting.MinSize = max(f.Splitting.MinSize, syncInterval)
		fallthrough
	default:
		return inputsplit.PlanAsHadoop(files, f.Splitting), nil
	}
	size := func(s inputsplit.Split) int64 {
		_, length := f.Range(s.Pieces[0])
		return length + s.Size() - s.Pieces[0].Length
	}
	slices.SortStableFunc(splits, func(a, b inputsplit.Split) int { return cmp.Compare(size(b), size(a)) })
	return splits, nil
}

// Range returns the start and the length that Hadoop gives a piece. Ours of NLine
// hold exactly their lines.
func (f Format) Range(p inputsplit.Piece) (start, length int64) {
	switch {
	case f.Kind != NLine:
		return p.Offset, p.Length
	case p.Offset == 0:
		return 0, p.Length - 1
	}
	return p.Offset - 1, p.Length
}

func (f Format) appendLineSplits(ctx context.Context, stores source.Resolver, splits []inputsplit.Split, file inputsplit.File) ([]inputsplit.Split, error) {
	if compress.BySuffix(file.Path) != nil {
		return nil, fmt.Errorf("%s: NLineInputFormat cannot read a compressed file", file.URL)
	}
	store, _, err := stores.Resolve(ctx, file.URL)
	if err != nil {
		return nil, err
	}
	file.Blocks = nil
	var start int64
	cutAt := func(end int64) {
		splits = append(splits, inputsplit.Split{Pieces: []inputsplit.Piece{{File: file, Offset: start, Length: end - start}}})
		start = end
	}
	lines := 0
	err = text.Read(ctx, store, file.File, 0, file.Size, text.Options{}, func(block *text.Block) bool {
		for line := range slices.Chunk(block.Lines(), 2) {
			if lines > 0 && lines%f.LinesPerMap == 0 {
				cutAt(block.Offset + int64(line[0]))
			}
			lines++
		}
		return true
	})
	if lines > 0 {
		cutAt(file.Size)
	}
	return splits, err
}

// combine gathers pieces of files, in order, until a split reaches the most size.
func (f Format) combine(files []inputsplit.File) (splits []inputsplit.Split) {
	var size int64
	for _, file := range files {
		codec := compress.BySuffix(file.Path)
		for offset, first := int64(0), true; first || offset < file.Size; first = false {
			length := file.Size - offset
			if f.MaxSize > 0 && length > f.MaxSize && (codec == nil || codec.Splittable) {
				length = min(f.MaxSize, length/2)
			}
			if len(splits) == 0 || f.MaxSize > 0 && size >= f.MaxSize {
				splits, size = append(splits, inputsplit.Split{}), 0
			}
			last := &splits[len(splits)-1]
			last.Pieces = append(last.Pieces, inputsplit.Piece{File: file, Offset: offset, Length: length})
			offset, size = offset+length, size+length
		}
	}
	return splits
}

// Schema returns the classes of the records, which for SequenceFiles are those
// of the first.
func (f Format) Schema(ctx context.Context, stores source.Resolver, files []inputsplit.File) (record.Schema, error) {
	switch {
	case f.Kind == Text || f.Kind == NLine || f.Kind == CombineText:
		return lineSchema, nil
	case f.Kind != Sequence || len(files) == 0:
		return record.TextSchema, nil
	}
	store, _, err := stores.Resolve(ctx, files[0].URL)
	if err != nil {
		return record.Schema{}, err
	}
	header, err := sequence.ReadHeader(ctx, store, files[0].File)
	if err != nil {
		return record.Schema{}, err
	}
	schema, err := record.SchemaOf(header.KeyClass, header.ValueClass)
	if err != nil {
		err = fmt.Errorf("%s: %w", files[0].URL, err)
	}
	return schema, err
}
