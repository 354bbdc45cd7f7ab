package rdd

import (
	"bufio"
	"context"
	textencoding "encoding"
	"errors"
	"fmt"
	"iter"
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
func AsText[T any](d *Dataset[T]) Files {
	files, err := textWriter[T]().call(d.session, d)
	if files.parts.refuse(err); d.lends {
		files.parts.refuse(errors.New("a group has no text: map it first, for example with slices.Collect"))
	}
	return files
}

func textWriter[T any]() *builder[*Dataset[T], Files] {
	return ownWriter("AsText", writeLines[T])
}

// ownWriter returns the builder of one of the package's own formats.
func ownWriter[T any](name string, write func(*Task, iter.Seq[T], *sink.Attempt) error) *builder[*Dataset[T], Files] {
	return ownBuilder[T](name, func(_ *Session, d *Dataset[T]) Files {
		files := asFiles(name, d, write)
		files.parts.builtIn, files.single.builtIn = true, true
		return files
	})
}

func writeLines[T any](t *Task, records iter.Seq[T], files *sink.Attempt) error {
	file, err := files.Create(fmt.Sprintf("part-%05d", t.partition))
	if err != nil {
		return err
	}
	w, format := bufio.NewWriterSize(file, 128<<10), formatter[T]()
	var record T
	for record = range records {
		if line, ok := any(&record).(*[]byte); ok {
			_, _ = w.Write(*line) // an error stays for the next call
			err = w.WriteByte('\n')
		} else {
			_, err = w.Write(append(format(w.AvailableBuffer(), &record), '\n'))
		}
		if err != nil {
			return err
		}
	}
	return w.Flush()
}

// formatter returns the function that appends a T as text.
func formatter[T any]() func(dst []byte, value *T) []byte {
	var format any
	switch value := any(*new(T)).(type) {
	case string:
		format = func(dst []byte, s *string) []byte { return append(dst, *s...) }
	case []byte:
		format = func(dst []byte, b *[]byte) []byte { return append(dst, *b...) }
	case int:
		format = appendInt[int]
	case int32:
		format = appendInt[int32]
	case int64:
		format = appendInt[int64]
	case uint32:
		format = appendInt[uint32]
	case uint64:
		format = func(dst []byte, n *uint64) []byte { return strconv.AppendUint(dst, *n, 10) }
	case float64:
		format = func(dst []byte, f *float64) []byte { return strconv.AppendFloat(dst, *f, 'g', -1, 64) }
	case interface{ formatter() any }:
		if reflect.TypeFor[T]().Kind() == reflect.Struct {
			format = value.formatter()
		}
	}
	if format, ok := format.(func([]byte, *T) []byte); ok {
		return format
	}
	if _, ok := any(new(T)).(textencoding.TextAppender); ok {
		return appendText[T]
	}
	return func(dst []byte, value *T) []byte { return fmt.Append(dst, *value) }
}

func appendInt[N int | int32 | int64 | uint32](dst []byte, n *N) []byte {
	return strconv.AppendInt(dst, int64(*n), 10)
}

func appendText[T any](dst []byte, value *T) []byte {
	dst, err := any(value).(textencoding.TextAppender).AppendText(dst)
	if err != nil {
		panic(Permanent(err))
	}
	return dst
}

func (Pair[K, V]) formatter() any {
	key, value := formatter[K](), formatter[V]()
	return func(dst []byte, p *Pair[K, V]) []byte { return value(append(key(dst, &p.Key), '\t'), &p.Value) }
}
