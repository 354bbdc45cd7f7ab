package parquet

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
)

const (
	maxPage       = 1 << 30
	maxPageHeader = 16 << 20 // statistics may hold two whole values
)

// plainDictionary is version 1's name for the dictionary encoding. Spark writes
// it still, and it is the one that every reader knows.
const plainDictionary format.Encoding = 2

// dictionaries numbers those that the process has read.
var dictionaries atomic.Uint64

// A pageReader goes through the pages of a column chunk. It leaves each data
// page as levels, and as values that are either plain or indexes.
type pageReader struct {
	*node
	header format.PageHeader
	codec  format.CompressionCodec
	stream *chunkStream
	unseen int64 // entries in the pages to come

	joined, inflated, rewritten, dictionaryPage typed.Buffer

	dictionary *column.Vector

	// Of the current page.
	left                     int // entries
	repetitions, definitions hybrid
	indexed                  bool
	indexes                  hybrid // into dictionary
	plain                    []byte
}

func (p *pageReader) start(chunk *chunk, stream *chunkStream) {
	if p.stream != nil {
		p.stream.close()
	}
	p.codec, p.stream, p.unseen, p.left = chunk.codec, stream, chunk.entries, 0
	if p.dictionary.Resize(0); p.physical == format.Boolean {
		p.dictionary.AppendInt(0)
		p.dictionary.AppendInt(1)
	}
}

func (p *pageReader) free() {
	for _, buffer := range p.buffers() {
		buffer.Free()
	}
}

func (p *pageReader) buffers() []*typed.Buffer {
	return []*typed.Buffer{&p.joined, &p.inflated, &p.rewritten, &p.dictionaryPage}
}

// nextPage moves to the next data page that has entries. It leaves unopened those
// that hold no more than skip entries, and counts these off.
func (p *pageReader) nextPage(skip *int64) error {
	for p.left == 0 {
		if p.unseen <= 0 {
			return typed.Corruptf("it has too few values")
		}
		stored, err := p.readPage()
		switch h := &p.header; {
		case err != nil:
		case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid:
			err = p.openDictionary(stored, int(h.DictionaryPageHeader.V.NumValues))
		case *skip > 0 && entriesOf(h) > 0 && int64(entriesOf(h)) <= *skip:
			err = p.count(entriesOf(h))
			*skip, p.left = *skip-int64(p.left), 0
		case h.Type == format.DataPage && h.DataPageHeader.Valid:
			err = p.openV1(stored, &h.DataPageHeader.V)
		case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
			err = p.openV2(stored, &h.DataPageHeaderV2.V)
		case h.Type != format.IndexPage:
			err = typed.Corruptf("a page is of no known kind")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func entriesOf(h *format.PageHeader) int32 {
	if h.Type == format.DataPageV2 {
		return h.DataPageHeaderV2.V.NumValues
	}
	return h.DataPageHeader.V.NumValues
}

// readPage reads a header, and returns the bytes that follow it.
func (p *pageReader) readPage() ([]byte, error) {
	if err := p.readHeader(); err != nil {
		return nil, err
	}
	stored, err := p.stream.peek(int(p.header.CompressedPageSize), &p.joined)
	if err != nil {
		return nil, err
	}
	p.stream.at += int64(len(stored))
	if p.header.CRC != 0 && uint32(p.header.CRC) != crc32.ChecksumIEEE(stored) {
		return nil, typed.Corruptf("a page fails its checksum")
	}
	return stored, nil
}

func (p *pageReader) readHeader() error {
	for guess := int64(256); ; guess *= 16 {
		data, err := p.stream.peek(int(min(guess, p.stream.left())), &p.joined)
		if err != nil {
			return err
		}
		size, err := decodePageHeader(data, &p.header)
		if err == nil {
			p.stream.at += int64(size)
			return nil
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) || guess >= min(p.stream.left(), maxPageHeader) {
			return typed.Corruptf("a page header: %v", err)
		}
	}
}

func (p *pageReader) inflate(stored []byte, size int, into *typed.Buffer) ([]byte, error) {
	switch {
	case p.codec == format.Uncompressed:
		return stored, nil
	case size < 0 || size > maxPage:
		return nil, typed.Corruptf("a page claims %d bytes", size)
	}
	page := into.Sized(size)
	if size == 0 {
		return page, nil
	}
	return page, decompress(p.codec, page, stored)
}

// inflateWhole is for a page of which nothing else is needed. The memory that it came
// in then serves the next column.
func (p *pageReader) inflateWhole(stored []byte, into *typed.Buffer) ([]byte, error) {
	page, err := p.inflate(stored, int(p.header.UncompressedPageSize), into)
	if p.codec != format.Uncompressed {
		p.stream.releasePassed()
		p.joined.Free()
	}
	return page, err
}

func (p *pageReader) openDictionary(stored []byte, n int) error {
	page, err := p.inflateWhole(stored, &p.dictionaryPage)
	if err != nil {
		return err
	}
	if p.codec == format.Uncompressed { // it must outlast its piece
		page = p.dictionaryPage.Sized(len(stored))
		copy(page, stored)
	}
	if n < 0 || n > len(page) || p.dictionary.Len > 0 {
		return typed.Corruptf("a dictionary is out of place, or has the wrong size")
	}
	// A copy of a large dictionary would push the page itself out of the cache.
	if t := p.dictionary.Type; p.physical == format.Int64 && t.InInts() && !t.HasHigh() && t.Form == column.Plain {
		if 8*n > len(page) {
			return errValues
		}
		p.dictionary.Len, p.dictionary.Ints = n, memory.As[int64](page[:8*n])
		return nil
	}
	p.dictionary.Resize(n)
	if p.dictionary.Data = page; p.width == 0 || p.width >= column.DictionaryStep {
		p.dictionary.Dictionary = dictionaries.Add(1)
	}
	_, err = p.decodePlain(p.dictionary, 0, n, page, 0)
	return err
}

func (p *pageReader) openV1(stored []byte, h *format.DataPageHeader) error {
	page, err := p.inflateWhole(stored, &p.inflated)
	if err != nil {
		return err
	}
	if err := p.count(h.NumValues); err != nil {
		return err
	}
	if p.repetitions, page, err = cutLevels(page, h.RepetitionLevelEncoding, p.depth, p.left); err != nil {
		return err
	}
	if p.definitions, page, err = cutLevels(page, h.DefinitionLevelEncoding, p.defined, p.left); err != nil {
		return err
	}
	return p.openValues(page, h.Encoding)
}

func (p *pageReader) openV2(stored []byte, h *format.DataPageHeaderV2) (err error) {
	split := int(h.RepetitionLevelsByteLength)
	end := split + int(h.DefinitionLevelsByteLength)
	if split < 0 || end < split || end > len(stored) {
		return errRuns
	}
	p.repetitions = hybrid{data: stored[:split], width: levelWidth(p.depth)}
	p.definitions = hybrid{data: stored[split:end], width: levelWidth(p.defined)}
	page := stored[end:]
	if h.IsCompressed.V {
		if page, err = p.inflate(page, int(p.header.UncompressedPageSize)-end, &p.inflated); err != nil {
			return err
		}
	}
	if err := p.count(h.NumValues); err != nil {
		return err
	}
	return p.openValues(page, h.Encoding)
}

func (p *pageReader) count(entries int32) error {
	if entries < 0 || int64(entries) > p.unseen {
		return errTooMany
	}
	p.left, p.unseen = int(entries), p.unseen-int64(entries)
	return nil
}

var errTooMany = typed.Corruptf("it has too many values")

func levelWidth(greatest int32) int { return bits.Len32(uint32(greatest)) }

// cutLevels takes n levels off the front of a page.
func cutLevels(page []byte, encoding format.Encoding, greatest int32, n int) (_ hybrid, rest []byte, _ error) {
	width := levelWidth(greatest)
	switch size := (n*width + 7) / 8; {
	case greatest == 0:
		return hybrid{}, page, nil
	case encoding == format.RLE && len(page) >= 4:
		if end := 4 + int(binary.LittleEndian.Uint32(page)); end <= len(page) {
			return hybrid{data: page[4:end], width: width}, page[end:], nil
		}
	case encoding == format.BitPacked && size <= len(page):
		// This oldest encoding fills each byte from the top.
		data := make([]byte, size, size+typed.Padding)
		for bit := range n * width {
			to := bit - bit%width + width - 1 - bit%width
			data[to/8] |= page[bit/8] >> (7 - bit%8) & 1 << (to % 8)
		}
		return hybrid{data: data, width: width, packed: n}, page[size:], nil
	}
	return hybrid{}, nil, errRuns
}

func (p *pageReader) openValues(page []byte, encoding format.Encoding) (err error) {
	p.indexed, p.plain = true, nil
	switch {
	case len(page) == 0: // all nulls
		p.indexes = hybrid{}
	case encoding == plainDictionary || encoding == format.RLEDictionary:
		if p.indexes = (hybrid{data: page[1:], width: int(page[0])}); page[0] > 32 {
			return errRuns
		}
	case p.physical == format.Boolean && encoding == format.Plain:
		p.indexes = hybrid{data: page, width: 1, packed: 8 * len(page)}
	case p.physical == format.Boolean:
		p.indexes, _, err = cutLevels(page, encoding, 1, p.left)
	default:
		p.indexed = false
		p.plain, err = p.toPlain(page, encoding)
	}
	return err
}
