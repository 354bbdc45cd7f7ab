package text

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// blockSize keeps a block and its indexes in the processor's own cache.
const blockSize = 128 << 10

const byteOrderMark = "\xef\xbb\xbf"

// MarksUTF16 reports whether data starts with a byte order mark of UTF-16.
func MarksUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

// A cutter reads into one buffer, hands on the whole lines in it, and moves the
// unfinished one to the front.
type cutter struct {
	ctx        context.Context
	input      io.Reader
	ending     ending
	skipLength int
	yield      func(*Block) bool
	block      *Block

	end          func() int64 // the position after the input's own bytes
	fillsBlocks  bool         // whether to wait for a block's worth of input
	atFileStart  bool         // whether the next line may have a byte order mark
	refusesUTF16 bool

	data     []byte
	position int64 // of data[0]
	start    int   // of the first line not yet handed on
	searched int   // no ending starts in data[start:searched]
	final    bool  // whether data ends the input
	dropping bool  // whether data[start:] is the rest of a skipped line
}

func newCutter(ctx context.Context, input io.Reader, opts Options, yield func(*Block) bool) *cutter {
	c := &cutter{ctx: ctx, input: input, ending: endingOf(opts), skipLength: opts.SkipLength, yield: yield}
	c.block = blocks.Get().(*Block)
	c.block.ending = c.ending
	c.data = memory.From(ctx).Alloc(blockSize + Padding)[:0]
	return c
}

func (c *cutter) close() {
	memory.From(c.ctx).Free(c.data)
	c.block.Data = nil
	blocks.Put(c.block)
}

// skipTo moves to the first line that a range from offset owns, if there is one.
func (c *cutter) skipTo(offset int64) (owns bool, err error) {
	for !c.final && c.position+int64(c.searched) < c.end() {
		if err := c.fill(); err != nil {
			return false, err
		}
		if anchor, after := c.boundaryFrom(offset); after >= 0 {
			c.start, c.searched = after, after
			return c.position+int64(anchor) < c.end(), nil
		}
		c.markSearched()
		c.start = c.searched
	}
	return false, nil
}

func (c *cutter) boundaryFrom(position int64) (anchor, after int) {
	from := min(position-c.position, int64(len(c.data)))
	return c.ending.boundary(c.data, max(int(from), c.searched), c.final)
}

func (c *cutter) markSearched() {
	c.searched = max(c.start, len(c.data)-c.ending.longest()+1)
}

// run hands on lines up to the first boundary past the input's own bytes.
func (c *cutter) run() error {
	for {
		_, cut := c.boundaryFrom(c.end())
		done := cut >= 0 || c.final
		switch {
		case !done:
			cut = c.ending.last(c.data, c.searched, false)
		case cut < 0:
			cut = len(c.data)
		}
		if cut > c.start {
			if more, err := c.emit(cut); !more {
				return err
			}
		}
		if done {
			return nil
		}
		c.markSearched()
		if err := c.limitUnfinishedLine(); err != nil {
			return err
		}
		if err := c.fill(); err != nil {
			return err
		}
	}
}

// limitUnfinishedLine stops the buffer from growing for a line that will be
// skipped or refused.
func (c *cutter) limitUnfinishedLine() error {
	switch length := c.searched - c.start - len(byteOrderMark); {
	case c.dropping, c.skipLength > 0 && length >= c.skipLength:
		c.start, c.dropping, c.atFileStart = c.searched, true, false
	case length > MaxLine:
		return tooLong(c.position + int64(c.start))
	}
	return nil
}

func tooLong(position int64) error {
	return retry.Permanent(fmt.Errorf("the line at byte %d is %w: check that the input is text with the expected line endings", position, ErrLineTooLong))
}

// fill reads up to a block more.
func (c *cutter) fill() error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	c.makeRoom()
	limit := min(len(c.data)+blockSize, cap(c.data)-Padding)
	for len(c.data) < limit {
		n, err := c.input.Read(c.data[len(c.data):limit])
		c.data = c.data[:len(c.data)+n]
		if c.final = err == io.EOF; c.final {
			break
		}
		if err != nil {
			return err
		}
		// Past the end, another read may cost a request that no line needs.
		if !c.fillsBlocks || c.position+int64(len(c.data)) > c.end() {
			break
		}
	}
	return nil
}

// makeRoom discards what was handed on, and grows the buffer for a long line.
func (c *cutter) makeRoom() {
	if used := c.start - c.ending.lookBehind(); used > 0 {
		c.data = c.data[:copy(c.data, c.data[used:])]
		c.position += int64(used)
		c.start -= used
		c.searched -= used
	}
	if cap(c.data)-len(c.data) < blockSize/2 {
		account := memory.From(c.ctx)
		larger := account.Alloc(max(min(2*cap(c.data), MaxLine), len(c.data)) + blockSize)
		larger = larger[:copy(larger, c.data)]
		account.Free(c.data)
		c.data = larger
	}
}

// emit hands on the lines before data[cut], and reports whether more are wanted.
func (c *cutter) emit(cut int) (more bool, err error) {
	lines, position := c.data[c.start:cut], c.position+int64(c.start)
	if c.atFileStart && c.refusesUTF16 && MarksUTF16(lines) {
		return false, errUTF16
	}
	marked := c.atFileStart && bytes.HasPrefix(lines, []byte(byteOrderMark))
	dropping := c.dropping
	c.start, c.atFileStart, c.dropping = cut, false, false
	if !marked && !dropping && len(lines) <= MaxLine {
		return c.yieldShortLines(lines, position), nil
	}

	// Only the first line can have a mark, or be longer than one read.
	end, after := c.ending.first(lines, 0, true)
	if end < 0 {
		end, after = len(lines), len(lines)
	}
	from := 0
	if marked && end >= len(byteOrderMark) {
		from = len(byteOrderMark)
	}
	if !dropping && !c.skips(after-from) {
		if end-from > MaxLine {
			return false, tooLong(position)
		}
		if !c.yieldLines(lines[from:after], position) {
			return false, nil
		}
	}
	return c.yieldShortLines(lines[after:], position+int64(after)), nil
}

func (c *cutter) skips(length int) bool { return c.skipLength > 0 && length >= c.skipLength }

// yieldShortLines yields the runs of lines between those that are skipped.
func (c *cutter) yieldShortLines(lines []byte, position int64) bool {
	run := 0
	for start := 0; c.skips(len(lines) - start); {
		_, after := c.ending.first(lines, start, true)
		if after < 0 {
			after = len(lines)
		}
		if c.skips(after - start) {
			if !c.yieldLines(lines[run:start], position+int64(run)) {
				return false
			}
			run = after
		}
		start = after
	}
	return c.yieldLines(lines[run:], position+int64(run))
}

func (c *cutter) yieldLines(lines []byte, position int64) bool {
	c.block.set(lines, position)
	return len(lines) == 0 || c.yield(c.block)
}
