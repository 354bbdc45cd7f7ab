package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/bitpack"

	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// A hybrid decodes levels and dictionary indexes, which come as runs of one
// repeated number and runs of bit-packed groups of eight.
type hybrid struct {
	data  []byte // followed by typed.Padding
	width int

	repeats int // left in the current run, of value
	value   int32
	packed  int // left in the current run, at the start of data
	group   [8]int32
	pending []int32 // the unread end of group
}

var errRuns = typed.Corruptf("a page has too few levels or indexes")

// skipRepeats passes over n numbers if they are one run of value.
func (h *hybrid) skipRepeats(value int32, n int) bool {
	if h.repeats+h.packed+len(h.pending) == 0 && !h.nextRun() || h.repeats < n || h.value != value {
		return false
	}
	h.repeats -= n
	return true
}

func (h *hybrid) read(dst []int32) error {
	for len(dst) > 0 {
		n := 0
		switch {
		case len(h.pending) > 0:
			n = copy(dst, h.pending)
			h.pending = h.pending[n:]
		case h.repeats > 0:
			n = min(h.repeats, len(dst))
			fill(dst[:n], h.value)
			h.repeats -= n
		case h.packed >= 8 && len(dst) >= 8:
			n = min(h.packed, len(dst)) &^ 7
			h.unpack(dst[:n])
		case h.packed > 0:
			h.pending = h.group[:min(h.packed, 8)]
			h.unpack(h.pending)
		default:
			var read int
			n, read = simd.DecodeRuns(dst, h.data, h.width)
			if h.data = h.data[read:]; !h.nextRun() {
				return errRuns
			}
		}
		dst = dst[n:]
	}
	return nil
}

func (h *hybrid) unpack(dst []int32) {
	if h.width == 0 {
		clear(dst)
	} else {
		bitpack.Unpack(dst, h.data, uint(h.width))
	}
	h.packed, h.data = h.packed-len(dst), h.data[(len(dst)*h.width+7)/8:]
}

func (h *hybrid) nextRun() bool {
	header, n := binary.Uvarint(h.data)
	if n <= 0 || header >= 1<<32 {
		return false
	}
	if header&1 == 1 {
		h.data = h.data[n:]
		// Some writers cut the last group short.
		if h.packed = int(header>>1) * 8; h.packed*h.width > 8*len(h.data) {
			h.packed = 8 * len(h.data) / h.width
		}
		return true
	}
	size := (h.width + 7) / 8
	if n+size > len(h.data) {
		return false
	}
	h.repeats, h.value = int(header>>1), int32(binary.LittleEndian.Uint32(h.data[n:n+4])&(1<<(8*size)-1))
	h.data = h.data[n+size:]
	return true
}

func fill[T any](dst []T, value T) {
	for i := range dst {
		dst[i] = value
	}
}

// appendHybrid encodes numbers of a width above zero.
func appendHybrid(dst []byte, values []int32, width int) []byte {
	// A shorter run would not pay for its header, or for slowing the reader.
	const minRun = 32
	start := 0
	for at := 0; at+minRun <= len(values); {
		// Any run that starts in the next minRun values covers these.
		if v := (*[8]int32)(values[at+minRun-8:]); v[0]^v[1]|(v[0]^v[2])|(v[0]^v[3])|(v[0]^v[4])|(v[0]^v[5])|(v[0]^v[6])|(v[0]^v[7]) != 0 {
			at += minRun
			continue
		}
		end := at
		for end < len(values) && values[end] == values[at] {
			end++
		}
		if end-at < minRun {
			at += 8
			continue
		}
		dst = appendRepeats(appendPacked(dst, values[start:at], width), values[at], end-at, width)
		start, at = end, end
	}
	return appendPacked(dst, values[start:], width)
}

func appendRepeats(dst []byte, value int32, n, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(n)<<1)
	return binary.LittleEndian.AppendUint32(dst, uint32(value))[:len(dst)+(width+7)/8]
}

func appendPacked(dst []byte, values []int32, width int) []byte {
	const maxRun = 63 * 8 // as Java writes, so every reader has met it
	for run := range slices.Chunk(values, maxRun) {
		groups := (len(run) + 7) / 8
		dst = appendBits(append(dst, byte(groups<<1|1)), run, width, groups*width)
	}
	return dst
}

// appendBits packs values into size bytes.
func appendBits(dst []byte, values []int32, width, size int) []byte {
	dst = slices.Grow(dst, size+typed.Padding)
	room := dst[len(dst) : len(dst)+size+typed.Padding]
	clear(room)
	bitpack.Pack(room, values, uint(width))
	return dst[:len(dst)+size]
}
