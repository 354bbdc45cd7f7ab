// Package compress reads and writes Hadoop's compression codecs, and opens byte
// ranges of files that may use one.
//
// Encoders and decoders are pooled, so a stream is cheap to start. Data that is
// cut short or corrupt gives a permanent error, while a fault of the underlying
// reader comes back as it is.
package compress

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// A Codec is one kind of compressed stream. It is safe for concurrent use.
type Codec struct {
	Name   string
	Suffix string // with its dot
	Class  string // Hadoop's name for it

	// Splittable says whether a range of a file can be read by itself.
	Splittable bool

	// Cost is roughly how many bytes of plain text a job gets through in the
	// time that one stored byte takes.
	Cost int64

	// decoderSize and encoderSize are what each keeps on the heap, but for a
	// window whose size the stream states.
	decoderSize, encoderSize int64

	newDecoder func() decoder
	newEncoder func() encoder
	decoders   sync.Pool // of *decoding
	encoders   sync.Pool // of *encoding
}

const classPrefix = "org.apache.hadoop.io.compress."

var codecs = []*Codec{
	{
		Name: "gzip", Suffix: ".gz", Class: classPrefix + "GzipCodec", Cost: 6,
		newDecoder: newGzipDecoder, newEncoder: newGzipEncoder, decoderSize: 384 << 10, encoderSize: 2 << 20,
	},
	{
		Name: "bzip2", Suffix: ".bz2", Class: classPrefix + "BZip2Codec", Cost: 32, Splittable: true,
		newDecoder: newBzip2Decoder, newEncoder: newBzip2Encoder, decoderSize: 8 << 20, encoderSize: 9 << 20,
	},
	{
		Name: "zstd", Suffix: ".zst", Class: classPrefix + "ZStandardCodec", Cost: 5,
		newDecoder: newZstdDecoder, newEncoder: newZstdEncoder, decoderSize: 2 << 20, encoderSize: 5 << 20,
	},
	{
		Name: "deflate", Suffix: ".deflate", Class: classPrefix + "DefaultCodec", Cost: 6,
		newDecoder: newZlibDecoder, newEncoder: newZlibEncoder, decoderSize: 256 << 10, encoderSize: 2 << 20,
	},
	{
		Name: "snappy", Suffix: ".snappy", Class: classPrefix + "SnappyCodec", Cost: 3,
		newDecoder: newSnappyDecoder, newEncoder: newSnappyEncoder, decoderSize: 1 << 20, encoderSize: 1 << 20,
	},
	{
		Name: "lz4", Suffix: ".lz4", Class: classPrefix + "Lz4Codec", Cost: 3,
		newDecoder: newLZ4Decoder, newEncoder: newLZ4Encoder, decoderSize: 1 << 20, encoderSize: 1 << 20,
	},
}

// ByName returns the codec with the given name, in any letter case, or nil for
// "" and "none".
func ByName(name string) (*Codec, error) {
	if name == "" || strings.EqualFold(name, "none") {
		return nil, nil
	}
	for _, c := range codecs {
		if strings.EqualFold(name, c.Name) {
			return c, nil
		}
	}
	return nil, unknownCodec(name, "none, ", func(c *Codec) string { return c.Name })
}

// ByClass returns the codec that Hadoop knows by the given Java class.
func ByClass(class string) (*Codec, error) {
	if class == classPrefix+"DeflateCodec" {
		return ByName("deflate") // an alias of DefaultCodec
	}
	for _, c := range codecs {
		if class == c.Class {
			return c, nil
		}
	}
	return nil, unknownCodec(class, classPrefix, func(c *Codec) string { return strings.TrimPrefix(c.Class, classPrefix) })
}

func unknownCodec(name, lead string, spell func(*Codec) string) error {
	known := make([]string, len(codecs))
	for i, c := range codecs {
		known[i] = spell(c)
	}
	return retry.Permanent(fmt.Errorf("unknown compression %q: use one of %s%s", name, lead, strings.Join(known, ", ")))
}

// BySuffix returns the codec that a file's name calls for, in any letter case,
// or nil if there is none.
func BySuffix(name string) *Codec {
	suffix := path.Ext(name)
	for _, c := range codecs {
		if strings.EqualFold(suffix, c.Suffix) {
			return c
		}
	}
	return nil
}

// A decoder reads one stream after each Reset.
type decoder interface {
	io.Reader
	Reset(*bufio.Reader) error
}

// A windowed decoder can tell how much history the stream ahead makes it keep.
type windowed interface{ window(*bufio.Reader) int64 }

// An encoder writes one stream after each Reset.
type encoder interface {
	io.WriteCloser
	Reset(io.Writer)
}
