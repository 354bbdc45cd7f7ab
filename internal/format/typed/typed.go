// Package typed holds what Parquet and Avro share as formats whose files state
// their own types.
//
// A reader decodes each wanted column in the file's type, cut down by [Project],
// and hands the vectors to an [Output], which converts them to the wanted types
// and serves the rest of the request.
package typed

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// Limits on a file's schema.
const (
	MaxDepth  = 100
	MaxFields = 100_000
)

// The errors of a merger.
var (
	ErrOtherSchema   = Refusef("its schema differs from that of the files before it")
	ErrNothingMerged = Refusef("there is no file to merge")
)

// Refusef returns an error that a retry cannot cure.
func Refusef(format string, args ...any) error { return retry.Permanent(fmt.Errorf(format, args...)) }

// Corruptf returns the error for a damaged file.
func Corruptf(format string, args ...any) error {
	return Refusef("%w: %s", compress.ErrCorrupt, fmt.Sprintf(format, args...))
}

// CheckNames refuses a repeated name, since fields are matched by name.
func CheckNames(fields column.Schema) error {
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		if seen[f.Name] {
			return Refusef("two columns are named %q", f.Name)
		}
		seen[f.Name] = true
	}
	return nil
}

// InFile makes err, which may be nil, name the file.
func InFile(store source.Store, file source.File, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); named || err == nil {
		return err
	}
	return &fs.PathError{Op: "read", Path: store.URL(file.Path), Err: err}
}

// Padding is how far past its length a [Buffer] may be touched, which lets code
// move whole words at the end of the data.
const Padding = 64

// A Buffer is reusable memory, drawn from an account once it is large.
type Buffer struct {
	Account *memory.Account

	data  []byte
	drawn bool
}

// Sized returns n bytes of arbitrary contents, in place of those it last returned.
func (b *Buffer) Sized(n int) []byte {
	const small = 16 << 10
	if size := n + Padding; size > cap(b.data) {
		b.Free()
		if b.drawn = size > small; b.drawn {
			b.data = b.Account.Alloc(size)
		} else {
			b.data = make([]byte, size)
		}
	}
	return b.data[:n]
}

// Free gives the memory back. The buffer may be used again.
func (b *Buffer) Free() {
	if b.drawn {
		b.Account.Free(b.data)
	}
	b.data, b.drawn = nil, false
}
