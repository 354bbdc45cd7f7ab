package rdd

import (
	"context"
	textencoding "encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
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
	fields := fieldsOf(record)
	block, isBytes := record.(*[]byte)
	err := each(func() bool {
		text := pending
		if isBytes && len(*block) >= textBytes {
			write(text)
			write(*block)
			text = append(text[:0], '\n')
		} else {
			for i := range fields {
				switch f := &fields[i]; {
				case f.number != nil:
					text = spelling.AppendInt(text, int64(*f.number))
				case f.text != nil:
					text = append(text, *f.text...)
				default:
					text = f.format(text)
				}
				text = append(text, '\t')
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

// A field points to a part of a record that stands between tabs. The commonest types
// are not worth a call through a function value, so just one of these is set.
type field struct {
	text   *string
	number *int
	format func(dst []byte) []byte
}

// fieldsOf returns the fields of what pointer points to.
func fieldsOf(pointer any) []field {
	if key, value, ok := splitPair(pointer); ok {
		return append(fieldsOf(key), fieldsOf(value)...)
	}
	switch p := pointer.(type) {
	case *string:
		return []field{{text: p}}
	case *int:
		return []field{{number: p}}
	}
	return []field{{format: formatter(pointer)}}
}

// formatter returns the function that appends as text what pointer then points to.
func formatter(pointer any) func(dst []byte) []byte {
	switch p := pointer.(type) {
	case *[]byte:
		return func(dst []byte) []byte { return append(dst, *p...) }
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
	if isPlain(variable.Type()) {
		return plainFormatter(variable)
	}
	return func(dst []byte) []byte { return fmt.Append(dst, variable.Interface()) }
}

// isPlain reports whether t is made of a few strings, numbers and bools, none of
// which has a method that could change how it is printed.
func isPlain(t reflect.Type) bool {
	const largest = 1 << 10
	if t.NumMethod() > 0 || t.Size() > largest {
		return false
	}
	switch t.Kind() {
	case reflect.Array:
		return t.Len() <= largest && isPlain(t.Elem())
	case reflect.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return !isPlain(f.Type) })
	}
	return t.Kind() <= reflect.Float64 || t.Kind() == reflect.String
}

// plainFormatter prints a variable of a plain type as [fmt.Print] does, several times as fast.
func plainFormatter(v reflect.Value) func(dst []byte) []byte {
	var parts []func([]byte) []byte
	brackets := "{}"
	switch {
	case v.CanInt():
		return func(dst []byte) []byte { return spelling.AppendInt(dst, v.Int()) }
	case v.CanUint():
		return func(dst []byte) []byte { return strconv.AppendUint(dst, v.Uint(), 10) }
	case v.CanFloat():
		bits := v.Type().Bits()
		return func(dst []byte) []byte { return strconv.AppendFloat(dst, v.Float(), 'g', -1, bits) }
	case v.Kind() == reflect.Bool:
		return func(dst []byte) []byte { return strconv.AppendBool(dst, v.Bool()) }
	case v.Kind() == reflect.String:
		return func(dst []byte) []byte { return append(dst, v.String()...) }
	case v.Kind() == reflect.Array:
		brackets = "[]"
		for i := range v.Len() {
			parts = append(parts, plainFormatter(v.Index(i)))
		}
	default:
		for _, part := range v.Fields() {
			parts = append(parts, plainFormatter(part))
		}
	}
	return func(dst []byte) []byte {
		dst = append(dst, brackets[0])
		for i, format := range parts {
			if i > 0 {
				dst = append(dst, ' ')
			}
			dst = format(dst)
		}
		return append(dst, brackets[1])
	}
}
