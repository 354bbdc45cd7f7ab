// Package sequence reads and writes Hadoop's SequenceFiles.
//
// A file is a header and then key-value records, which are stored plain, with
// each value compressed, or in compressed blocks. A random 16-byte marker stands
// before every block, or every so many records. A byte range owns the records
// that follow the markers that start in it, so ranges can be read apart.
//
// Keys and values pass through as Hadoop serialises them. The Append and Parse
// functions convert the common Writable classes.
package sequence

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rddbatch/rddbatch/internal/format/compress"
)

const (
	// Magic is how every SequenceFile starts.
	Magic   = "SEQ"
	version = 6

	// MaxRecord is the most bytes in a key and its value, or in a block of
	// records, whether compressed or not.
	MaxRecord = 256 << 20

	maxHeader = 16 << 20

	// syncEscape stands in place of a record's length before a marker.
	syncEscape = "\xff\xff\xff\xff"
	markerSize = 16
)

// A Header says what a file holds and how.
type Header struct {
	KeyClass, ValueClass string

	// Codec compresses each value, or each block if Blocks is set. Without one,
	// nothing is compressed.
	Codec  *compress.Codec
	Blocks bool

	Metadata map[string]string
}

func (h *Header) appendTo(dst, marker []byte) []byte {
	dst = append(append(dst, Magic...), version)
	dst = AppendText(AppendText(dst, h.KeyClass), h.ValueClass)
	dst = AppendBoolean(AppendBoolean(dst, h.Codec != nil), h.Blocks)
	if h.Codec != nil {
		dst = AppendText(dst, h.Codec.Class)
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(h.Metadata)))
	for _, name := range slices.Sorted(maps.Keys(h.Metadata)) {
		dst = AppendText(AppendText(dst, name), h.Metadata[name])
	}
	return append(dst, marker...)
}

// readHeader returns the header, and the escape and marker that make a sync.
func readHeader(in *input) (h Header, sync []byte) {
	if in.remaining() <= int64(len(Magic)) || string(in.next(len(Magic))) != Magic {
		in.fail(errors.New("this is not a SequenceFile"))
	}
	if v := in.next(1)[0]; v != version {
		in.fail(fmt.Errorf("SequenceFile version %d is not supported, only %d", v, version))
	}
	h.KeyClass, h.ValueClass = in.headerString(), in.headerString()
	compressed := in.next(1)[0] != 0
	h.Blocks = in.next(1)[0] != 0
	if compressed {
		var err error
		h.Codec, err = compress.ByClass(in.headerString())
		in.fail(err)
	} else if h.Blocks {
		in.fail(errors.New("the header asks for blocks but no codec"))
	}
	h.Metadata = map[string]string{}
	for pairs := in.uint32(); pairs > 0 && in.err == nil; pairs-- {
		name := in.headerString()
		h.Metadata[name] = in.headerString()
	}
	return h, append([]byte(syncEscape), in.next(markerSize)...)
}

func (in *input) headerString() string {
	size := in.vlong()
	if size > maxHeader-in.position {
		in.fail(errors.New("the header is larger than the limit of 16 MiB"))
	}
	text := make([]byte, in.checkLength(size))
	in.readFull(text)
	return string(text)
}
