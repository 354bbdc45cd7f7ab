package text

import (
	"bytes"
	"slices"

	"github.com/rddbatch/rddbatch/internal/scan"
)

// An ending finds where lines end. Its searches begin at data[from] and give -1
// if they find nothing. Unless final is set, more data may follow.
type ending interface {
	// first returns where the first ending starts, and the index after it.
	first(data []byte, from int, final bool) (start, after int)

	// last returns the index after the last ending.
	last(data []byte, from int, final bool) (after int)

	// boundary finds the first ending that every reader would agree on, wherever
	// it started. The range that holds data[anchor] owns the line after it.
	boundary(data []byte, from int, final bool) (anchor, after int)

	// lookBehind is how many bytes before from boundary needs to see.
	lookBehind() int

	// longest is the most bytes that an ending has.
	longest() int

	// split fills in b.lines.
	split(b *Block)
}

func endingOf(opts Options) ending {
	if opts.Delimiter == "" {
		return newlines{}
	}
	d := delimiter{text: []byte(opts.Delimiter)}
	for shift := 1; shift < len(d.text); shift++ {
		if bytes.HasPrefix(d.text, d.text[shift:]) {
			d.overlap = len(d.text) - 1
			break
		}
	}
	return d
}

// newlines are LF, CRLF and CR.
type newlines struct{}

var newlineBytes = scan.NewSet('\n', '\r')

func (newlines) lookBehind() int { return 0 }
func (newlines) longest() int    { return 2 }

// settled drops a last CR that may yet turn out to be half of a CRLF.
func settled(data []byte, final bool) []byte {
	if final {
		return data
	}
	return bytes.TrimSuffix(data, []byte{'\r'})
}

func (newlines) first(data []byte, from int, final bool) (start, after int) {
	for i, end := from, len(settled(data, final)); i < end; i++ {
		switch {
		case data[i] == '\r' && i+1 < len(data) && data[i+1] == '\n':
			return i, i + 2
		case data[i] == '\r' || data[i] == '\n':
			return i, i + 1
		}
	}
	return -1, -1
}

func (newlines) last(data []byte, from int, final bool) int {
	for i := len(settled(data, final)) - 1; i >= from; i-- {
		if data[i] == '\n' || data[i] == '\r' {
			return i + 1
		}
	}
	return -1
}

func (n newlines) boundary(data []byte, from int, final bool) (anchor, after int) {
	_, after = n.first(data, from, final)
	return after - 1, after
}

func (newlines) split(b *Block) {
	data := b.Data
	b.scratch = newlineBytes.Positions(b.scratch[:0], data)
	ends := b.scratch
	lines := slices.Grow(b.lines, 2*len(ends))[:2*len(ends)]
	n, start := 0, uint32(0)
	for i := 0; i < len(ends); i++ {
		end := ends[i]
		lines[n], lines[n+1] = start, end
		n, start = n+2, end+1
		if data[end] == '\r' && int(start) < len(data) && data[start] == '\n' {
			i, start = i+1, start+1
		}
	}
	b.lines = lines[:n]
	b.addRest(int(start))
}

// A delimiter is an ending of the user's choice.
type delimiter struct {
	text []byte

	// overlap is len(text)-1 if two matches can share bytes, as "||" does in
	// "|||", and otherwise 0.
	overlap int
}

func (d delimiter) lookBehind() int { return d.overlap }
func (d delimiter) longest() int    { return len(d.text) }

func (d delimiter) first(data []byte, from int, _ bool) (start, after int) {
	i := bytes.Index(data[from:], d.text)
	if i < 0 {
		return -1, -1
	}
	return from + i, from + i + len(d.text)
}

func (d delimiter) last(data []byte, from int, final bool) int {
	if d.overlap == 0 {
		from += max(0, bytes.LastIndex(data[from:], d.text))
	}
	for last := -1; ; last = from {
		if _, from = d.first(data, from, final); from < 0 {
			return last
		}
	}
}

// boundary passes over any match that an earlier one overlaps: whether that is
// an ending depends on where the run of matches began.
func (d delimiter) boundary(data []byte, from int, final bool) (anchor, after int) {
	for {
		if anchor, after = d.first(data, from, final); anchor < 0 {
			return -1, -1
		}
		if !bytes.Contains(data[max(0, anchor-d.overlap):after-1], d.text) {
			return anchor, after
		}
		from = anchor + 1
	}
}

func (d delimiter) split(b *Block) {
	for from := 0; ; {
		end, after := d.first(b.Data, from, true)
		if end < 0 {
			b.addRest(from)
			return
		}
		b.lines = append(b.lines, uint32(from), uint32(end))
		from = after
	}
}
