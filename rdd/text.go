package rdd

import (
	"bufio"
	"context"
	textencoding "encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"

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

func writeLines(t *Task, record any, each func(func() bool) error, files *sink.Attempt) error {
	file, failure := files.Create(fmt.Sprintf("part-%05d", t.partition))
	if failure != nil {
		return failure
	}
	w, format := bufio.NewWriterSize(file, 128<<10), formatter(record)
	line, isBytes := record.(*[]byte)
	err := each(func() bool {
		if isBytes {
			_, _ = w.Write(*line) // an error stays for the next call
			failure = w.WriteByte('\n')
		} else {
			_, failure = w.Write(append(format(w.AvailableBuffer()), '\n'))
		}
		return failure == nil
	})
	if err != nil {
		return err
	}
	return w.Flush()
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
	if key, value, ok := splitPair(pointer); ok {
		appendKey, appendValue := formatter(key), formatter(value)
		return func(dst []byte) []byte { return appendValue(append(appendKey(dst), '\t')) }
	}
	variable := reflect.ValueOf(pointer).Elem()
	return func(dst []byte) []byte { return fmt.Append(dst, variable.Interface()) }
}

func intFormatter[N int | int32 | int64 | uint32](n *N) func([]byte) []byte {
	return func(dst []byte) []byte { return strconv.AppendInt(dst, int64(*n), 10) }
}
