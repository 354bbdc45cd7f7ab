package record

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rddbatch/rddbatch/internal/format/text"
)

// The identifiers of -io. Any other means lines of text.
const (
	KeyOnlyText = "keyonlytext"
	RawBytes    = "rawbytes"
	TypedBytes  = "typedbytes"
)

// A Protocol is how records look on one of a script's streams.
type Protocol struct {
	ID string

	// For text:
	Separator string
	KeyFields int  // of the lines that a script writes
	OmitKey   bool // from the lines that it reads
}

// Schema returns the classes of the records that Decode gives.
func (p Protocol) Schema() Schema {
	switch p.ID {
	case KeyOnlyText:
		return Schema{Text, Null}
	case RawBytes:
		return Schema{Bytes, Bytes}
	case TypedBytes:
		return Schema{Typed, Typed}
	}
	return TextSchema
}

// IsText reports whether records are lines of a key and a value.
func (p Protocol) IsText() bool { return p.Schema() == TextSchema }

// Encode writes all the records of a feed. Like Hadoop it holds back a small
// input to its end, which is thus read and counted even if the script takes none.
func (p Protocol) Encode(w io.Writer, feed Feed) error {
	buffer := make([]byte, 0, 2*batchBytes)
	err := feed(func(b *Batch) (err error) {
		if b.Joined && p.OmitKey && len(buffer) == 0 && len(b.Values.Data) > batchBytes-batchBytes/16 {
			_, err = w.Write(b.Values.Data)
		} else if buffer = p.appendBatch(buffer, b); len(buffer) >= batchBytes {
			_, err = w.Write(buffer)
			buffer = buffer[:0]
		}
		return err
	})
	if err == nil {
		_, err = w.Write(buffer)
	}
	return err
}

func (p Protocol) appendBatch(dst []byte, b *Batch) []byte {
	if b.Schema == TextSchema && p.IsText() && !p.OmitKey {
		return b.appendTextLines(dst, p.Separator)
	}
	if b.Joined && p.OmitKey {
		return append(dst, b.Values.Data...)
	}
	for i := range b.Len() {
		switch p.ID {
		case KeyOnlyText:
			dst = append(b.Key.appendPlain(dst, b.Keys.At(i)), '\n')
		case RawBytes:
			dst = b.Value.appendRaw(b.Key.appendRaw(dst, b.Keys.At(i)), b.Values.At(i))
		case TypedBytes:
			dst = b.Value.appendTyped(b.Key.appendTyped(dst, b.Keys.At(i)), b.Values.At(i))
		default:
			if !p.OmitKey {
				dst = append(b.Key.appendPlain(dst, b.Keys.At(i)), p.Separator...)
			}
			dst = append(b.Value.appendPlain(dst, b.Values.At(i)), '\n')
		}
	}
	return dst
}

func (b *Batch) appendTextLines(dst []byte, separator string) []byte {
	dst = slices.Grow(dst, len(b.Values.Data)+b.Len()*(len(separator)+1))
	for i := range b.Len() {
		if dst = append(dst, b.Keys.At(i)...); len(separator) == 1 {
			dst = append(dst, separator[0])
		} else {
			dst = append(dst, separator...)
		}
		dst = append(append(dst, b.Values.At(i)...), '\n')
	}
	return dst
}

// AppendLines appends the records as a part file shows them: a null key or value
// is left out, and the separator with it.
func (b *Batch) AppendLines(dst []byte, separator string) []byte {
	switch b.Schema {
	case TextSchema:
		return b.appendTextLines(dst, separator)
	case Schema{Null, Null}:
		return dst
	}
	for i := range b.Len() {
		if b.Key != Null {
			dst = b.Key.AppendString(dst, b.Keys.At(i))
		}
		if b.Key != Null && b.Value != Null {
			dst = append(dst, separator...)
		}
		if b.Value != Null {
			dst = b.Value.AppendString(dst, b.Values.At(i))
		}
		dst = append(dst, '\n')
	}
	return dst
}

func (c *Class) appendPlain(dst, datum []byte) []byte {
	if c.IsBytes() {
		return append(dst, datum...)
	}
	return c.AppendString(dst, datum)
}

func (c *Class) appendRaw(dst, datum []byte) []byte {
	start := len(dst) + 4
	if dst = append(dst, 0, 0, 0, 0); c == Text {
		dst = c.AppendSerialised(dst, datum)
	} else {
		dst = append(dst, datum...)
	}
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// Decode emits the records of a stream.
func (p Protocol) Decode(ctx context.Context, r io.Reader, emit Emit) error {
	if p.ID == RawBytes || p.ID == TypedBytes {
		return Build(p.Schema(), emit, func(out *Builder) error { return p.decodeBinary(r, out) })
	}
	var failure error
	batch := new(Batch)
	err := text.Cut(ctx, r, text.Options{}, func(block *text.Block) bool {
		p.SplitLines(batch, block)
		failure = emit(batch)
		return failure == nil
	})
	return cmp.Or(failure, err)
}

// SplitLines makes b a view of the keys and values of a block.
func (p Protocol) SplitLines(b *Batch, block *text.Block) {
	lines := block.Lines()
	keys, values := slices.Grow(b.Keys.Bounds[:0], len(lines)), slices.Grow(b.Values.Bounds[:0], len(lines))
	separator, fields := []byte(p.Separator), p.KeyFields
	if p.ID == KeyOnlyText {
		fields = 0
	}
	for ; len(lines) >= 2; lines = lines[2:] {
		start, end := lines[0], lines[1]
		keyEnd, valueStart := Cut(block.Data[start:end], separator, fields)
		keys, values = append(keys, start, start+uint32(keyEnd)), append(values, start+uint32(valueStart), end)
	}
	b.Schema = p.Schema()
	b.Keys.Data, b.Keys.Bounds, b.Values.Data, b.Values.Bounds = block.Data, keys, block.Data, values
}

// Cut returns the bounds of the nth separator in line, or else the line's end twice.
func Cut(line, separator []byte, n int) (keyEnd, valueStart int) {
	for ; n > 0; n-- {
		var i int
		if len(separator) == 1 {
			i = bytes.IndexByte(line[valueStart:], separator[0])
		} else {
			i = bytes.Index(line[valueStart:], separator)
		}
		if i < 0 {
			break
		}
		if valueStart += i + len(separator); n == 1 {
			return valueStart - len(separator), valueStart
		}
	}
	return len(line), len(line)
}

func (p Protocol) decodeBinary(stream io.Reader, out *Builder) error {
	r := binaryReader{Reader: bufio.NewReaderSize(stream, batchBytes)}
	var pair [2][]byte
	for number := 1; ; number++ {
		if _, err := r.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		for i := range pair {
			var err error
			if r.datum = pair[i][:0]; p.ID == RawBytes {
				err = r.takeRaw()
			} else {
				err = r.takeTyped(0)
			}
			if pair[i] = r.datum; err != nil {
				return fmt.Errorf("its output is not %s at record %d: %w", p.ID, number, cutShort(err))
			}
		}
		if err := out.Add(pair[0], pair[1]); err != nil {
			return err
		}
	}
}
