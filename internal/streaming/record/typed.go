package record

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/internal/format/text"
)

// The codes of typed bytes. Those from codeWritable to codeLastOwn are as codeBytes.
const (
	codeBytes = iota
	codeByte
	codeBool
	codeInt
	codeLong
	codeFloat
	codeDouble
	codeString
	codeVector
	codeList
	codeMap

	codeWritable = 50
	codeLastOwn  = 200
	codeListEnd  = 255
)

var fixedSizes = [...]int{codeByte: 1, codeBool: 1, codeInt: 4, codeLong: 8, codeFloat: 4, codeDouble: 8}

const deepestNesting = 200

var errTooLarge = errors.New("a key or value is larger than the limit of 128 MiB")

// appendTyped appends a datum as typed bytes.
func (c *Class) appendTyped(dst, datum []byte) []byte {
	switch c {
	case Typed:
		return append(dst, datum...)
	case Text:
		return sequence.AppendBytes(append(dst, codeString), Decoded(datum))
	case Bytes:
		return sequence.AppendBytes(append(dst, codeBytes), datum)
	case Null:
		return sequence.AppendBytes(append(dst, codeWritable), sequence.AppendBytes(nil, []byte(c.Name)))
	}
	bits, _ := c.value(datum)
	var whole [8]byte
	binary.BigEndian.PutUint64(whole[:], uint64(bits))
	return append(append(dst, c.code), whole[8-fixedSizes[c.code]:]...)
}

// A binaryReader copies keys and values out of a stream.
type binaryReader struct {
	*bufio.Reader
	datum []byte
}

// take adds the next n bytes to the datum.
func (r *binaryReader) take(n int) error {
	if len(r.datum)+n > text.MaxLine {
		return errTooLarge
	}
	for n > 0 {
		some, err := r.Peek(min(n, r.Size()))
		if err != nil {
			return err
		}
		r.datum, n = append(r.datum, some...), n-len(some)
		_, _ = r.Discard(len(some)) // they are buffered
	}
	return nil
}

func (r *binaryReader) takeCount() (int, error) {
	if err := r.take(4); err != nil {
		return 0, err
	}
	count := int32(binary.BigEndian.Uint32(r.datum[len(r.datum)-4:]))
	if count < 0 {
		return 0, fmt.Errorf("a length is %d", count)
	}
	return int(count), nil
}

// takeRaw takes a length, which it drops, and so many bytes.
func (r *binaryReader) takeRaw() error {
	length, err := r.takeCount()
	if err != nil {
		return err
	}
	r.datum = r.datum[:0]
	return r.take(length)
}

func (r *binaryReader) takeTyped(depth int) error {
	if depth > deepestNesting {
		return fmt.Errorf("values are nested deeper than the limit of %d", deepestNesting)
	}
	if err := r.take(1); err != nil {
		return err
	}
	switch code := r.datum[len(r.datum)-1]; {
	case code >= codeByte && code <= codeDouble:
		return r.take(fixedSizes[code])
	case code == codeList:
		return r.takeList(depth)
	case code == codeVector || code == codeMap:
		count, err := r.takeCount()
		if code == codeMap {
			count *= 2
		}
		for ; count > 0 && err == nil; count-- {
			err = r.takeTyped(depth + 1)
		}
		return err
	case code == codeBytes || code == codeString || code >= codeWritable && code <= codeLastOwn:
		length, err := r.takeCount()
		return cmp.Or(err, r.take(length))
	default:
		return fmt.Errorf("%d is not the code of a type", code)
	}
}

func (r *binaryReader) takeList(depth int) error {
	for {
		if next, _ := r.Peek(1); len(next) == 1 && next[0] == codeListEnd {
			return r.take(1)
		}
		if err := r.takeTyped(depth + 1); err != nil {
			return err
		}
	}
}

func checkTyped(datum []byte) error {
	r := binaryReader{Reader: bufio.NewReaderSize(bytes.NewReader(datum), len(datum))}
	if err := r.takeTyped(0); err != nil {
		return fmt.Errorf("a TypedBytesWritable is malformed: %w", cutShort(err))
	}
	return nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("it ends inside a record")
	}
	return err
}

// appendTypedString spells the value that data starts with, and returns the rest.
func appendTypedString(dst, data []byte) (_, rest []byte) {
	code, data := data[0], data[1:]
	switch {
	case code == codeList:
		return appendItems(dst, data, -1)
	case code >= codeByte && code <= codeDouble:
		integer, float := typedNumber(code, data)
		switch code {
		case codeBool:
			dst = strconv.AppendBool(dst, integer != 0)
		case codeFloat, codeDouble:
			dst = sequence.AppendJavaFloat(dst, float, 8*fixedSizes[code])
		default:
			dst = strconv.AppendInt(dst, integer, 10)
		}
		return dst, data[fixedSizes[code]:]
	}
	count, data := int(binary.BigEndian.Uint32(data)), data[4:]
	switch code {
	case codeVector:
		return appendItems(dst, data, count)
	case codeMap:
		return appendEntries(dst, data, count)
	case codeString:
		return append(dst, Decoded(data[:count])...), data[count:]
	}
	return hex.AppendEncode(dst, data[:count]), data[count:]
}

// typedNumber decodes the body of a number. It is zero for any other code.
func typedNumber(code byte, body []byte) (integer int64, float float64) {
	switch code {
	case codeByte, codeBool:
		integer = int64(int8(body[0]))
	case codeInt:
		integer = int64(int32(binary.BigEndian.Uint32(body)))
	case codeLong:
		integer = int64(binary.BigEndian.Uint64(body))
	case codeFloat:
		float = float64(math.Float32frombits(binary.BigEndian.Uint32(body)))
	case codeDouble:
		float = math.Float64frombits(binary.BigEndian.Uint64(body))
	}
	return integer, float
}

// appendItems spells count values, or with -1 those up to the end of a list.
func appendItems(dst, data []byte, count int) (_, rest []byte) {
	dst = append(dst, '[')
	for i := 0; i != count; i++ {
		if data[0] == codeListEnd {
			data = data[1:]
			break
		}
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst, data = appendTypedString(dst, data)
	}
	return append(dst, ']'), data
}

type entry struct {
	integer    int64
	float      float64
	key, value []byte
}

func (a entry) compare(b entry) int {
	return cmp.Or(cmp.Compare(a.integer, b.integer), cmp.Compare(a.float, b.float), CompareUTF16(a.key, b.key))
}

// appendEntries spells a map in the order of its keys. Of equal keys the last counts.
func appendEntries(dst, data []byte, count int) (_, rest []byte) {
	entries := make([]entry, count)
	for i := range slices.Backward(entries) {
		e := &entries[i]
		e.integer, e.float = typedNumber(data[0], data[1:])
		e.key, data = appendTypedString(nil, data)
		e.value, data = appendTypedString(nil, data)
	}
	slices.SortStableFunc(entries, entry.compare)
	dst = append(dst, '{')
	for i, e := range slices.CompactFunc(entries, func(a, b entry) bool { return a.compare(b) == 0 }) {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(append(append(dst, e.key...), '='), e.value...)
	}
	return append(dst, '}'), data
}
