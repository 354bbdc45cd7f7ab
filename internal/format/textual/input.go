// Package textual holds what the formats of rows in text share: decoded input,
// finding a row's line, leaving out bad rows, and buffered output. It also has
// the simplest of them, [Lines].
//
// A row's position is the index of its first byte in the file's text, after
// decompressing and decoding.
package textual

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
)

const (
	// MaxColumns is the most columns that a file may have.
	MaxColumns = 20000

	// BlockSize keeps a block and its indexes in the processor's own cache.
	BlockSize = 128 << 10

	// padding is spare capacity, so that whole words can be loaded from any value.
	padding = 64
)

// ByteOrderMark may start a file, and is no part of its text.
var ByteOrderMark = []byte("\xef\xbb\xbf")

// An Encoding is how files spell their text. The zero value is UTF-8, or UTF-16
// for a file that starts with its byte order mark.
type Encoding struct {
	other encoding.Encoding
	raw   bool // whether not even a byte order mark counts
}

// EncodingByName takes the names that web browsers do, or "" for the default.
func EncodingByName(name string) (Encoding, error) {
	if name == "" {
		return Encoding{}, nil
	}
	other, err := htmlindex.Get(strings.NewReplacer("latin-", "latin", "utf16", "utf-16", "16-", "16").Replace(strings.ToLower(name)))
	if err != nil || other == encoding.Replacement {
		return Encoding{}, fmt.Errorf("unknown encoding %q: use a name such as utf-8, utf-16, windows-1252 or shift_jis", name)
	}
	if other == unicode.UTF8 {
		other = nil
	}
	return Encoding{other: other}, nil
}

// Seekable reports whether, for all its name says, positions in a file's text
// are those in the file.
func (e Encoding) Seekable(path string) bool { return e.other == nil && compress.BySuffix(path) == nil }

// An Input is a window that moves through a file's text.
type Input struct {
	Data     []byte // with spare capacity; the reader may change it
	Position int64  // of Data[0]
	Final    bool   // whether Data ends the text

	// Seekable says that positions are those in the file. If they are not, the
	// input is the whole file, whatever range was asked for.
	Seekable bool

	ctx    context.Context
	url    string
	stored *compress.Range
	text   io.Reader
	buffer []byte
	enough int64 // the position past which little more is likely to be needed
}

// Open reads r.File from r.Offset, which must be 0 unless the file is seekable,
// and can go on past r.Length. Data is empty until Fill is called.
func (e Encoding) Open(ctx context.Context, r tabular.Request) (*Input, error) {
	in := &Input{Position: r.Offset, Seekable: e.Seekable(r.File.Path), ctx: ctx, url: r.Store.URL(r.File.Path)}
	if !in.Seekable {
		r.Length = r.File.Size
	}
	in.stored = compress.OpenRange(ctx, r.Store, r.File, r.Offset, max(r.Length, 1))
	in.text, in.enough = in.stored, r.Offset+r.Length
	in.buffer = memory.From(ctx).Alloc(2*BlockSize + padding)
	in.Data = in.buffer[:0]
	if r.Offset > 0 || e.raw {
		return in, nil
	}
	if err := in.FillTo(len(ByteOrderMark)); err != nil {
		in.Close()
		return nil, err
	}
	if bytes.HasPrefix(in.Data, ByteOrderMark) {
		in.Advance(len(ByteOrderMark))
	} else if e.other != nil || text.MarksUTF16(in.Data) {
		if e.other == nil {
			e.other = unicode.UTF8
		}
		// The decoder would read only 4 KB at a time.
		stored := bufio.NewReaderSize(io.MultiReader(bytes.NewReader(bytes.Clone(in.Data)), in.stored), BlockSize/2)
		in.text = transform.NewReader(stored, unicode.BOMOverride(e.other.NewDecoder()))
		in.Data, in.Final, in.Seekable = in.Data[:0], false, false
	}
	return in, nil
}

// InMemory returns an input that is all of text, and needs no closing.
func InMemory(ctx context.Context, text []byte) *Input {
	return &Input{Data: slices.Grow(text, padding), Final: true, ctx: ctx}
}

// Close frees the input.
func (in *Input) Close() {
	in.stored.Close()
	memory.From(in.ctx).Free(in.buffer)
}

// Advance drops the first n bytes of Data.
func (in *Input) Advance(n int) { in.Data, in.Position = in.Data[n:], in.Position+int64(n) }

// Fill adds a block to Data, or doubles it if it is larger, so that looking at
// it all again after each call takes linear time.
func (in *Input) Fill() error {
	more := int64(BlockSize)
	if in.Seekable {
		// Past the range's end, a large read would cost another request.
		const spare = 4 << 10
		read := in.Position + int64(len(in.Data))
		more = min(more, max(in.enough-read+spare, read-in.enough, spare))
	}
	return in.FillTo(len(in.Data) + max(int(more), len(in.Data)))
}

// FillTo reads until Data has n bytes or is final.
func (in *Input) FillTo(n int) error {
	if in.ctx.Err() != nil {
		return context.Cause(in.ctx)
	}
	if in.Final || len(in.Data) >= n {
		return nil
	}
	if old := in.buffer; n+padding > len(old) {
		in.buffer = memory.From(in.ctx).Alloc(n + padding)
		defer memory.From(in.ctx).Free(old)
	}
	in.Data = in.buffer[:copy(in.buffer, in.Data)]
	for len(in.Data) < n && !in.Final {
		read, err := in.text.Read(in.Data[len(in.Data):n])
		in.Data = in.Data[:len(in.Data)+read]
		if in.Final = err == io.EOF; err != nil && !in.Final {
			return err
		}
	}
	return nil
}

// Read implements io.Reader, for a caller that has a buffer of its own.
func (in *Input) Read(p []byte) (int, error) {
	if len(in.Data) == 0 && !in.Final {
		return in.text.Read(p)
	}
	n := copy(p, in.Data)
	if in.Advance(n); len(in.Data) == 0 && in.Final {
		return n, io.EOF
	}
	return n, nil
}

// Refuse returns a permanent error that names the file.
func (in *Input) Refuse(reason error) error {
	return retry.Permanent(fmt.Errorf("%s: %w", in.url, reason))
}
