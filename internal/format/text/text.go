// Package text cuts files and streams into blocks of whole lines.
//
// Lines are Hadoop's: LF, CRLF and a lone CR each end one, and bytes are never
// decoded. A byte range of a file skips to the first line ending at or after its
// start, and reads through the first one at or after its end. So ranges that
// tile a file give each line once, and need know nothing of each other.
package text

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// MaxLine is the length of the longest line, without its ending.
const MaxLine = 128 << 20

// ErrLineTooLong matches the error for a line of more than MaxLine bytes.
var ErrLineTooLong = errors.New("longer than the limit of 128 MiB")

var errUTF16 = retry.Permanent(errors.New("the file is UTF-16; convert it, as with `iconv -f UTF-16 -t UTF-8`"))

// Options say what a line is. The zero value gives Hadoop's defaults.
type Options struct {
	// Delimiter, if set, ends lines in place of LF, CRLF and CR.
	Delimiter string

	// SkipLength, if positive, drops each line that has this many bytes or more
	// with its ending.
	SkipLength int

	// RefuseUTF16 fails a file that starts with UTF-16's byte order mark, whose
	// lines would else be cut in the middle of characters.
	RefuseUTF16 bool
}

// Read calls yield with the lines that length bytes of file from offset own,
// until it returns false. It decompresses as the file's suffix says, and drops
// a UTF-8 byte order mark at the start of the file.
func Read(ctx context.Context, store source.Store, file source.File, offset, length int64, opts Options, yield func(*Block) bool) error {
	length = min(length, file.Size-offset)
	if length <= 0 && file.Size > 0 {
		return nil
	}
	ending := endingOf(opts)
	from := max(0, offset-int64(ending.lookBehind()))
	if ending.lookBehind() > 0 && compress.BySuffix(file.Path) != nil {
		// Nothing can look behind a compressed block, so the first range takes all.
		if offset > 0 {
			return nil
		}
		length = file.Size
	}
	input := compress.OpenRange(ctx, store, file, from, offset+length-from)
	defer input.Close()

	c := newCutter(ctx, input, opts, yield)
	defer c.close()
	c.position, c.end, c.fillsBlocks, c.atFileStart = from, input.End, true, offset == 0
	c.refusesUTF16 = opts.RefuseUTF16
	if offset > 0 {
		if owns, err := c.skipTo(offset); !owns {
			return err
		}
	}
	err := c.run()
	if errors.Is(err, ErrLineTooLong) || errors.Is(err, errUTF16) {
		return fmt.Errorf("%s: %w", store.URL(file.Path), err)
	}
	return err
}

// Cut calls yield with the lines of r until it returns false. A line is handed
// on as soon as it is known to be whole, and a byte order mark is kept.
func Cut(ctx context.Context, r io.Reader, opts Options, yield func(*Block) bool) error {
	c := newCutter(ctx, r, opts, yield)
	defer c.close()
	c.end = func() int64 { return math.MaxInt64 }
	return c.run()
}
