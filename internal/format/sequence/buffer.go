package sequence

import (
	"bytes"
	"io"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// A buffer is a growing slice that is charged to a task's account.
type buffer struct {
	account *memory.Account
	data    []byte
}

func (b *buffer) reset() { b.data = b.data[:0] }

func (b *buffer) free() {
	b.account.Free(b.data)
	b.data = nil
}

// reserve makes room for n more bytes.
func (b *buffer) reserve(n int) {
	if size := len(b.data) + n; size > cap(b.data) {
		larger := b.account.Alloc(max(size, 2*len(b.data)))
		larger = larger[:copy(larger, b.data)]
		b.free()
		b.data = larger
	}
}

// extend adds n bytes for the caller to fill in.
func (b *buffer) extend(n int) []byte {
	b.reserve(n)
	b.data = b.data[:len(b.data)+n]
	return b.data[len(b.data)-n:]
}

func (b *buffer) Write(p []byte) (int, error) { return copy(b.extend(len(p)), p), nil }

// appendCompressed adds plain as one whole stream of codec.
func (b *buffer) appendCompressed(codec *compress.Codec, plain []byte) error {
	w := codec.NewWriter(b)
	if _, err := w.Write(plain); err != nil {
		return err
	}
	return w.Close()
}

// appendDecompressed adds the contents of stored, unless they would take the
// buffer past limit.
func (b *buffer) appendDecompressed(codec *compress.Codec, stored []byte, limit int) error {
	r := codec.NewReader(bytes.NewReader(stored))
	defer r.Close()
	for {
		b.reserve(1)
		n, err := r.Read(b.data[len(b.data):min(cap(b.data), limit+1)])
		b.data = b.data[:len(b.data)+n]
		switch {
		case len(b.data) > limit:
			return errTooLarge
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		}
	}
}
