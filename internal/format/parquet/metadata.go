package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The numbers in this file are those of the fields in parquet.thrift.

type rowGroup struct {
	rows   int64
	chunks []chunk

	firstRow    int64
	start, size int64 // in the file
}

// A chunk is what a footer says of one leaf in one row group.
type chunk struct {
	start, size, plainSize int64
	entries                int64
	codec                  format.CompressionCodec
	encrypted              bool
	otherFile              []byte
	statistics             []byte // still encoded
}

// cutRowGroups sets the row groups, and as the rest the footer without them and without
// its count of rows. That rest is the same for files that were written alike.
func (f *footer) cutRowGroups(encoded []byte) error {
	f.groups, f.rest = f.groups[:0], f.rest[:0]
	c, kept := newCursor(encoded), 0
	c.fields(func(id int) {
		switch before := encoded[kept:c.at]; id {
		case 3:
			c.int64()
			f.rest, kept = append(append(f.rest, before...), 0), c.at
		case 4:
			c.elements(func() { f.addRowGroup(&c) })
			f.rest, kept = append(append(f.rest, before...), thriftStruct), c.at // an empty list of them
		}
	})
	f.rest = append(f.rest, encoded[kept:c.at]...)
	return c.err
}

func (f *footer) addRowGroup(c *cursor) {
	g := rowGroup{chunks: f.firstChunks[:0]}
	if len(f.groups) > 0 {
		g.chunks = make([]chunk, 0, len(f.firstChunks))
	}
	c.fields(func(id int) {
		switch id {
		case 1:
			c.elements(func() { g.chunks = append(g.chunks, c.chunk()) })
		case 3:
			g.rows = c.int64()
		}
	})
	if f.groups = append(f.groups, g); len(f.groups) == 1 {
		f.firstChunks = g.chunks
	}
}

func (c *cursor) chunk() (k chunk) {
	described := false
	c.fields(func(id int) {
		switch id {
		case 1:
			k.otherFile = c.bytes()
		case 3:
			described = true
			c.chunkDetails(&k)
		case 8:
			described, k.encrypted = true, true
		}
	})
	if !described {
		c.fail(errThriftShape)
	}
	return k
}

func (c *cursor) chunkDetails(k *chunk) {
	var dictionary int64
	c.fields(func(id int) {
		switch id {
		case 4:
			k.codec = format.CompressionCodec(c.int32())
		case 5:
			k.entries = c.int64()
		case 6:
			k.plainSize = c.int64()
		case 7:
			k.size = c.int64()
		case 9:
			k.start = c.int64()
		case 11:
			dictionary = c.int64()
		case 12:
			k.statistics = c.skip()
		}
	})
	// Some writers give 0 for a dictionary that they do not have.
	if dictionary > 0 && dictionary < k.start {
		k.start = dictionary
	}
}

type statistics struct {
	format.Statistics
	maxIsExact, minIsExact bool // of MaxValue and MinValue, which may otherwise be mere bounds
	countsNulls            bool
}

// decodeStatistics returns none if they are missing or damaged.
func decodeStatistics(encoded []byte) (s statistics) {
	c := newCursor(encoded)
	c.fields(func(id int) {
		switch id {
		case 1:
			s.Max = c.bytes()
		case 2:
			s.Min = c.bytes()
		case 3:
			s.NullCount, s.countsNulls = c.int64(), true
		case 5:
			s.MaxValue = c.bytes()
		case 6:
			s.MinValue = c.bytes()
		case 7:
			s.maxIsExact = c.kind == thriftTrue
		case 8:
			s.minIsExact = c.kind == thriftTrue
		}
	})
	if c.err != nil {
		return statistics{}
	}
	return s
}

// decodePageHeader sets what reading needs of h, and returns the header's size.
func decodePageHeader(data []byte, h *format.PageHeader) (int, error) {
	c := newCursor(data)
	*h = format.PageHeader{Type: -1}
	c.fields(func(id int) {
		switch id {
		case 1:
			h.Type = format.PageType(c.int32())
		case 2:
			h.UncompressedPageSize = c.int32()
		case 3:
			h.CompressedPageSize = c.int32()
		case 4:
			h.CRC = c.int32()
		case 5:
			n, _ := c.numbers()
			h.DataPageHeader = thrift.New(format.DataPageHeader{
				NumValues: n[1], Encoding: format.Encoding(n[2]),
				DefinitionLevelEncoding: format.Encoding(n[3]), RepetitionLevelEncoding: format.Encoding(n[4]),
			})
		case 7:
			n, _ := c.numbers()
			h.DictionaryPageHeader = thrift.New(format.DictionaryPageHeader{NumValues: n[1]})
		case 8:
			n, isFalse := c.numbers()
			h.DataPageHeaderV2 = thrift.New(format.DataPageHeaderV2{
				NumValues: n[1], Encoding: format.Encoding(n[4]),
				DefinitionLevelsByteLength: n[5], RepetitionLevelsByteLength: n[6], IsCompressed: thrift.New(!isFalse[7]),
			})
		}
	})
	return c.at, c.err
}

// numbers returns, by their ids, the first fields of a struct that are numbers or false.
func (c *cursor) numbers() (n [8]int32, isFalse [8]bool) {
	c.fields(func(id int) {
		if id < 0 || id >= len(n) {
			return
		}
		if isFalse[id] = c.kind == thriftFalse; c.kind == thriftInt32 {
			n[id] = c.int32()
		}
	})
	return n, isFalse
}
