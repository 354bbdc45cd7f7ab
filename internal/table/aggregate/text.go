package aggregate

import (
	"bytes"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/reuse"
)

// textExtreme keeps the least text, or the greatest. Its blob is that text and one more
// byte, so that an empty text differs from none.
type textExtreme struct {
	columns
	isMax   bool
	offsets []uint32
	blob    []byte
}

func (k *textExtreme) beats(text, blob []byte) bool {
	if len(blob) == 0 {
		return true
	}
	order := bytes.Compare(text, blob[:len(blob)-1])
	return order != 0 && order > 0 == k.isMax
}

func (k *textExtreme) update(s *States, words []int64, states []uint32, first int) {
	if len(s.blobs.data) > cachedBytes {
		k.offsets = reuse.Slice(k.offsets, 2*len(states))
		for i, state := range states {
			k.offsets[2*i], k.offsets[2*i+1] = uint32(words[state]), uint32(words[state]+words[state+1])
		}
		memory.Prefetch(s.blobs.data, k.offsets)
	}
	for i, state := range states {
		if w, text := words[state:], k.in.Bytes(first+i); state != 0 && k.beats(text, s.blob(w)) {
			k.blob = append(append(k.blob[:0], text...), 0)
			s.setBlob(w, k.blob)
		}
	}
}

func (k *textExtreme) merge(s *States, dst, src []int64) {
	if src[1] > 0 && k.beats(s.blob(src)[:src[1]-1], s.blob(dst)) {
		dst[0], dst[1] = src[0], src[1]
	}
}

func (k *textExtreme) results(s *States, words []int64, states []uint32, dst []*column.Vector) error {
	out := k.start(words[1:], states, 1, dst)
	out.Data = s.blobs.data
	for i, state := range states {
		start := uint32(words[state])
		out.Bounds[2*i], out.Bounds[2*i+1] = start, start+uint32(max(words[state+1]-1, 0))
	}
	return nil
}
