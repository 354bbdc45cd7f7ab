package rdd

import (
	"context"
	textencoding "encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/sink"
)

// SaveText writes a line for each record, as [AsText] describes, to a folder of
// part files, and publishes it as [Save] does.
func SaveText[T any](ctx context.Context, d *Dataset[T], path string, opts ...sink.Option) error {
	return Save(ctx, AsText(d).To(path, opts...))
}

// AsText returns d as lines. Strings and bytes are written as they are, a [Pair]
// as its key, a tab and its value, a type with an AppendText method by that,
// and anything else as by [fmt.Print].
func AsText[T any](d *Dataset[T]) Files { return asText(d.node) }

func asText(d *node) Files {
	files, err := textWriter().call(d.session, &nodeHandle{d})
	if files.parts.refuse(err); d.lends {
		files.parts.refuse(errors.New("a group has no text: map it first, for example with slices.Collect"))
	}
	return files
}

func textWriter() *builder[*nodeHandle, Files] {
	return ownBuilder("AsText", func(_ *Session, d *nodeHandle) Files { return ownFiles("AsText", d.node, writeLines) })
}

// textBytes is about how much text is written at a time.
const textBytes = 128 << 10

func writeLines(t *Task, record any, each func(func() bool) error, files *sink.Attempt) error {
	file, failure := files.Create(fmt.Sprintf("part-%05d", t.partition))
	if failure != nil {
		return failure
	}
	write := func(text []byte) {
		if failure == nil && len(text) > 0 {
			_, failure = file.Write(text)
		}
	}
	pending := memory.From(t).Alloc(2 * textBytes)[:0]
	defer memory.From(t).Free(pending)
	fields := formatters(record)
	block, isBytes := record.(*[]byte)
	err := each(func() bool {
		text := pending
		if isBytes && len(*block) >= textBytes {
			write(text)
			write(*block)
			text = append(text[:0], '\n')
		} else {
			for _, format := range fields {
				text = append(format(text), '\t')
			}
			text[len(text)-1] = '\n'
		}
		if len(text) >= textBytes {
			write(text)
			text = text[:0]
		}
		pending = text
		return failure == nil
	})
	if err != nil {
		return err
	}
	write(pending)
	return failure
}

// formatters returns a formatter for each field, between tabs, of what pointer points to.
func formatters(pointer any) []func(dst []byte) []byte {
	if key, value, ok := splitPair(pointer); ok {
		return append(formatters(key), formatters(value)...)
	}
	return []func([]byte) []byte{formatter(pointer)}
}

// formatter returns the function that appends as text what pointer then points to.
func formatter(pointer any) func(dst []byte) []byte {
	switch p := pointer.(type) {
	case *string:
		return func(dst []byte) []byte { return append(dst, *p...) }
	case *[]byte:
		return func(dst []byte) []byte { return append(dst, *p...) }
	case *int:
		return intFormatter(p)
	case *int32:
		return intFormatter(p)
	case *int64:
		return intFormatter(p)
	case *uint32:
		return intFormatter(p)
	case *uint64:
		return func(dst []byte) []byte { return strconv.AppendUint(dst, *p, 10) }
	case *float64:
		return func(dst []byte) []byte { return strconv.AppendFloat(dst, *p, 'g', -1, 64) }
	case textencoding.TextAppender:
		return func(dst []byte) []byte {
			dst, err := p.AppendText(dst)
			if err != nil {
				panic(Permanent(err))
			}
			return dst
		}
	}
	variable := reflect.ValueOf(pointer).Elem()
	return func(dst []byte) []byte { return fmt.Append(dst, variable.Interface()) }
}

func intFormatter[N int | int32 | int64 | uint32](n *N) func([]byte) []byte {
	return func(dst []byte) []byte { return spelling.AppendInt(dst, int64(*n)) }
}
