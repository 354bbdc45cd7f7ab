package parquet

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/scan"
)

const (
	pageEntries   = 16 << 10
	maxPageBytes  = 256 << 10
	maxDictionary = 2 << 20 // of memory
)

// A chunkWriter turns the entries of one leaf into pages. It uses a dictionary if
// a chunk's first values repeat (trial.go), and goes over to plain pages if that
// grows too large.
type chunkWriter struct {
	*node
	shared *workspace
	room   int // for the open page, and again for the dictionary and for known
	packer packer

	// Of the chunk.
	metadata   format.ColumnMetaData
	pages      [][]byte
	nulls      int64
	extremes   extremes
	dictionary dictionary
	known      translation
	onTrial    bool // whether plain has the chunk's first values, words in full
	indexing   bool

	// Of the open page.
	entries, present int
	reps, defs       []int32 // defs is empty while no entry is null
	indexes          []int32 // or booleans
	plain            []byte
}

func (c *chunkWriter) start(leaf *node, room int) {
	c.node, c.room = leaf, max(room, 4<<10)
	c.startChunk()
}

func (c *chunkWriter) startChunk() {
	c.metadata = format.ColumnMetaData{Type: c.physical, PathInSchema: c.path, Codec: c.shared.codec, Encoding: []format.Encoding{format.RLE}}
	c.pages, c.nulls, c.extremes, c.packer = nil, 0, extremes{}, packer{}
	c.onTrial, c.indexing = c.physical != format.Boolean, false
	c.dictionary.reset(c.width)
	c.known = translation{indexes: c.known.indexes[:0]}
	c.startPage()
}

func (c *chunkWriter) startPage() {
	c.entries, c.present, c.reps, c.defs, c.indexes, c.plain = 0, 0, c.reps[:0], c.defs[:0], c.indexes[:0], c.plain[:0]
}

func (c *chunkWriter) pageMemory() int {
	return len(c.plain) + 4*(len(c.reps)+len(c.defs)+len(c.indexes))
}

func (c *chunkWriter) pageIsFull() bool {
	return c.entries >= pageEntries || c.pageMemory() >= min(c.room, maxPageBytes)
}

// reservePage spares the page's values being moved as they grow. Its last batch may go beyond its room.
func (c *chunkWriter) reservePage() {
	size := maxPageBytes + maxPageBytes/4
	if c.inWords() {
		size = 8*(pageEntries+column.BatchRows) + 8
	}
	c.plain = reserve(c.plain, min(size, c.room+c.room/4))
}

// reserveNumbers does the same for its levels or indexes.
func (c *chunkWriter) reserveNumbers(numbers []int32) []int32 {
	return reserve(numbers, min(pageEntries+column.BatchRows, (c.room+c.room/4)/4))
}

func (c *chunkWriter) memory() int64 {
	return int64(c.pageMemory() + c.dictionary.memory() + 4*len(c.known.indexes))
}

// unsealedSize guesses what the open page and the dictionary will add to the file.
func (c *chunkWriter) unsealedSize() int64 {
	return int64((len(c.plain)+c.dictionary.size())/2 + len(c.indexes)*c.indexWidth()/8)
}

func (c *chunkWriter) indexWidth() int { return levelWidth(int32(max(len(c.dictionary.keys)-1, 1))) }

// writeAll writes the first n values of a top-level column that has no null.
func (c *chunkWriter) writeAll(v *column.Vector, n int) error {
	if len(c.defs) > 0 {
		c.fillDefs(c.entries + n)
	}
	c.entries += n
	return c.writeValues(v, nil, n)
}

// writeSome is like writeAll, for an optional column that has nulls.
func (c *chunkWriter) writeSome(v *column.Vector, n int) error {
	c.fillDefs(c.entries)
	c.defs = extend(c.defs, n)
	picks := c.shared.present(c.defs[c.entries:], v.Nulls[:n])
	c.entries += n
	return c.writeValues(v, picks, len(picks))
}

func (c *chunkWriter) fillDefs(n int) {
	known := len(c.defs)
	c.defs = extend(c.reserveNumbers(c.defs), n-known)
	fill(c.defs[known:], c.defined)
}

// write writes the entries of whole rows.
func (c *chunkWriter) write(v *column.Vector, e entries) error {
	c.fillDefs(c.entries)
	if c.defs = append(c.defs, e.defs...); c.depth > 0 {
		c.reps = append(c.reps, e.reps...)
	}
	if c.entries += len(e.places); !e.anyAbsent {
		return c.writeValues(v, e.places, len(e.places))
	}
	picks, n := extend(c.shared.picks[:0], len(e.places)), 0
	for _, place := range e.places {
		if picks[n] = place; place != absent {
			n++
		}
	}
	c.shared.picks = picks
	return c.writeValues(v, picks[:n], n)
}

func (c *chunkWriter) writeValues(v *column.Vector, picks []int32, n int) (err error) {
	if c.onTrial {
		c.reservePage()
	}
	switch c.present += n; {
	case n == 0:
	case c.inWords():
		err = c.writeWords(v, picks, n)
	default:
		err = c.writeRanges(v, picks, n)
	}
	if err != nil {
		return err
	}
	if c.onTrial && (c.present >= dictionaryTrial || c.pageIsFull()) {
		c.endTrial(repeatsOfMany(c.present))
	}
	full := c.indexing && c.dictionary.need() > min(c.room, maxDictionary)
	if full || c.pageIsFull() {
		err = c.sealPage()
		c.indexing = c.indexing && !full
	}
	return err
}

func (c *chunkWriter) writeWords(v *column.Vector, picks []int32, n int) error {
	words, err := c.shared.toWords(c.node, v, picks, n)
	switch {
	case err != nil:
	case c.physical == format.Boolean:
		flags := c.moreIndexes(n)[:len(words)]
		for i, word := range words {
			flags[i] = int32(word & 1)
		}
	case c.indexing:
		c.dictionary.indexWords(c.moreIndexes(n), words)
	case c.onTrial:
		c.plain = appendWords(c.plain, words, 8)
	default:
		c.plain = appendWords(c.plain, words, c.width)
	}
	return err
}

func (c *chunkWriter) writeRanges(v *column.Vector, picks []int32, n int) error {
	data, ranges, err := c.shared.toRanges(c.node, v, picks, n)
	switch {
	case err != nil:
	case !c.indexing:
		c.plain = appendValues(c.plain, data, ranges, c.width)
	case c.typ.Form != column.UUID && c.known.follow(v, n, c.room):
		c.known.index(&c.dictionary, c.moreIndexes(n), data, ranges)
	default:
		c.dictionary.indexRanges(c.moreIndexes(n), data, ranges)
	}
	return err
}

func (c *chunkWriter) moreIndexes(n int) []int32 {
	c.indexes = extend(c.reserveNumbers(c.indexes), n)
	return c.indexes[len(c.indexes)-n:]
}

func (c *chunkWriter) sealPage() error {
	c.settleDictionary()
	body := c.appendLevels(c.appendLevels(c.shared.body[:0], c.reps, c.depth), c.defs, c.defined)
	encoding := format.Plain
	switch {
	case c.physical == format.Boolean:
		body = appendBits(body, c.indexes, 1, (len(c.indexes)+7)/8)
	case c.indexing:
		encoding = plainDictionary
		body = appendHybrid(append(body, byte(c.indexWidth())), c.indexes, c.indexWidth())
	}
	if err := c.inspect(c.plain); err != nil {
		return err
	}
	c.shared.body = body
	nulls := int64(c.entries - c.present)
	page, err := c.seal(&format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(c.entries), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: nulls},
	})}, body, c.plain)
	if !slices.Contains(c.metadata.Encoding, encoding) {
		c.metadata.Encoding = append(c.metadata.Encoding, encoding)
	}
	c.metadata.NumValues += int64(c.entries)
	c.pages, c.nulls = append(c.pages, page), c.nulls+nulls
	c.startPage()
	return err
}

// seal compresses a page, which is head and then plain values, and keeps it with its
// header until the row group is written.
func (c *chunkWriter) seal(header *format.PageHeader, head, values []byte) ([]byte, error) {
	size := len(head) + len(values)
	if size > maxPage {
		return nil, typed.Refusef("a few rows hold more than %d bytes", maxPage)
	}
	packed := c.packer.pack(c.shared, head, values, c.node)
	header.UncompressedPageSize = int32(size)
	page, err := c.shared.keep(header, packed)
	c.metadata.TotalUncompressedSize += int64(len(page) - len(packed) + size)
	c.metadata.TotalCompressedSize += int64(len(page))
	return page, err
}

func (c *chunkWriter) appendLevels(dst []byte, levels []int32, greatest int32) []byte {
	if greatest == 0 {
		return dst
	}
	start := len(dst) + 4
	if dst = extend(dst, 4); len(levels) == 0 {
		dst = appendRepeats(dst, greatest, c.entries, levelWidth(greatest))
	} else {
		dst = appendHybrid(dst, levels, levelWidth(greatest))
	}
	binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// inspect takes in the values of a plain page or of the dictionary, so a value
// that repeats is looked at once.
func (c *chunkWriter) inspect(plain []byte) (err error) {
	c.extremes.add(c.node, plain)
	if c.shared.checkText && c.physical == format.ByteArray && c.typ.Kind != column.Bytes && !scan.IsASCII(plain) {
		eachValue(plain, 0, func(value []byte) { err = cmp.Or(err, typed.CheckText(value)) })
	}
	return err
}

// finish ends the chunk, whose pages will be written at offset.
func (c *chunkWriter) finish(offset int64) (_ format.ColumnMetaData, pages [][]byte, err error) {
	defer c.startChunk()
	if c.entries > 0 {
		err = c.sealPage()
	}
	values := c.dictionary.page(&c.plain)
	if err = cmp.Or(err, c.inspect(values)); err != nil {
		return c.metadata, nil, err
	}
	c.metadata.DataPageOffset, c.metadata.Statistics = offset, c.extremes.statistics(c.node, c.nulls)
	if n := len(c.dictionary.keys); n > 0 {
		c.packer = packer{} // what suited the pages need not suit the dictionary
		header := format.DictionaryPageHeader{NumValues: int32(n), Encoding: plainDictionary}
		var page []byte
		page, err = c.seal(&format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, nil, values)
		c.metadata.DictionaryPageOffset, c.metadata.DataPageOffset = offset, offset+int64(len(page))
		pages = append(pages, page)
	}
	return c.metadata, append(pages, c.pages...), err
}
