package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// toPlain rewrites the values of a page in the plain encoding, so that each type
// needs only one decoder.
func (p *pageReader) toPlain(page []byte, encoding format.Encoding) ([]byte, error) {
	isInt := p.physical == format.Int32 || p.physical == format.Int64
	isBytes := p.physical == format.ByteArray || p.physical == format.FixedLenByteArray
	switch {
	case encoding == format.Plain:
		return page, nil
	case encoding == format.ByteStreamSplit && p.width > 0:
		return p.joinStreams(page), nil
	case encoding == format.DeltaBinaryPacked && isInt:
		return p.undoIntDeltas(page)
	case (encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray) && isBytes:
		return p.undoByteDeltas(page, encoding == format.DeltaByteArray)
	}
	return nil, typed.Refusef("encoding %s of %s is not supported", encoding, p.physical)
}

// joinStreams undoes the split into all first bytes, all second bytes and so on.
func (p *pageReader) joinStreams(page []byte) []byte {
	width, n := p.width, len(page)/p.width
	plain := p.rewritten.Sized(n * width)
	for stream := range min(width, len(plain)) {
		for i, b := range page[stream*n:][:n] {
			plain[i*width+stream] = b
		}
	}
	return plain
}

func (p *pageReader) undoIntDeltas(page []byte) ([]byte, error) {
	values, _, err := decodeDeltas(page, p.left, &p.rewritten)
	if err != nil {
		return nil, err
	}
	plain := p.rewritten.Sized(p.width * len(values)) // the memory of values
	if p.physical == format.Int32 {
		for i, value := range values {
			binary.LittleEndian.PutUint32(plain[4*i:], uint32(value))
		}
	}
	return plain, nil
}

var errDeltas = typed.Corruptf("a page's deltas are incomplete")

// undoByteDeltas reads lengths and then the bytes. If prefixed, these follow the
// length that each value shares with the one before it.
func (p *pageReader) undoByteDeltas(page []byte, prefixed bool) (_ []byte, err error) {
	first, second := typed.Buffer{Account: p.rewritten.Account}, typed.Buffer{Account: p.rewritten.Account}
	defer first.Free()
	defer second.Free()
	var shared []int64
	if prefixed {
		if shared, page, err = decodeDeltas(page, p.left, &first); err != nil {
			return nil, err
		}
	}
	lengths, page, err := decodeDeltas(page, p.left, &second)
	if err != nil || prefixed && len(shared) != len(lengths) {
		return nil, errDeltas
	}
	size := 4*len(lengths) + len(page)
	for _, n := range shared {
		size += int(uint32(n))
	}
	if size > maxPage {
		return nil, errDeltas
	}
	plain, previous := p.rewritten.Sized(size)[:0], []byte(nil)
	if !prefixed {
		return joinLengths(plain, lengths, page, p.width)
	}
	for i, length := range lengths {
		kept, added := int(uint32(shared[i])), int(uint32(length))
		if kept > len(previous) || added > len(page) {
			return nil, errDeltas
		}
		if p.width == 0 {
			plain = binary.LittleEndian.AppendUint32(plain, uint32(kept+added))
		}
		plain = append(append(plain, previous[:kept]...), page[:added]...)
		previous, page = plain[len(plain)-kept-added:], page[added:]
	}
	return plain, nil
}

// joinLengths appends, as plain values, texts that lie end to end. It spoils lengths.
func joinLengths(plain []byte, lengths []int64, texts []byte, width int) ([]byte, error) {
	ranges, end := simd.View[[2]uint32](lengths), 0
	for i, length := range lengths {
		start := end
		end += int(uint32(length))
		ranges[i] = [2]uint32{uint32(start), uint32(end)}
	}
	if end > len(texts) {
		return nil, errDeltas
	}
	return appendValues(plain, texts, ranges, width), nil
}

// decodeDeltas decodes at most limit numbers. It works in 64 bits for every
// type, since DuckDB packs the deltas of 32-bit numbers in up to 33.
func decodeDeltas(page []byte, limit int, into *typed.Buffer) (values []int64, rest []byte, err error) {
	ok := true
	unsigned := func() uint64 {
		value, n := binary.Uvarint(page)
		ok, page = ok && n > 0, page[max(n, 0):]
		return value
	}
	signed := func() int64 { return zigzag(unsigned()) }
	blockSize, parts, count, last := unsigned(), unsigned(), unsigned(), signed()
	if !ok || blockSize > 1<<16 || parts == 0 || parts > blockSize || blockSize/parts%8 != 0 || count > uint64(min(limit, maxPage/8)) {
		return nil, nil, errDeltas
	}
	if values = memory.As[int64](into.Sized(8 * int(count))); count == 0 {
		return values, page, nil
	}
	values[0] = last
	for todo, partSize := values[1:], int(blockSize/parts); len(todo) > 0; {
		least := signed()
		if !ok || int(parts) > len(page) {
			return nil, nil, errDeltas
		}
		widths := page[:parts]
		for page = page[parts:]; len(widths) > 0 && len(todo) > 0; widths = widths[1:] {
			part, width := todo[:min(partSize, len(todo))], int(widths[0])
			if width > 64 || len(part)*width > 8*len(page) {
				return nil, nil, errDeltas
			}
			if clear(part); width > 0 {
				bitpack.Unpack(part, page, uint(width))
			}
			for i, delta := range part {
				last += least + delta
				part[i] = last
			}
			todo, page = todo[len(part):], page[min(partSize*width/8, len(page)):]
		}
	}
	return values, page, nil
}
