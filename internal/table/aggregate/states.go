package aggregate

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
)

// States holds the states of a plan's groups, each known by where its words
// start. The one at 0 takes the rows that a call skips, which spares every
// function a test for them.
type States struct {
	plan    *Plan
	kernels []kernel
	rows    []byte  // of the states: those of buffer, or of a shuffle's table
	words   []int64 // the same
	width   int     // of a row, in words
	buffer  arena
	blobs   arena
	none    [blobWords]int64 // the blob of the plan's nulls, while results are made

	skipped [][]bool // by fold, for each loaded row; empty if all pass
	passing []int    // by fold: how many loaded rows are not skipped
	masked  []uint32
	offsets []uint32
	numbers []int64
	encoded shuffle.Batch
	carried []byte
	few     fewGroups
}

// NewStates returns states that draw on the memory of ctx's task.
func (p *Plan) NewStates(ctx context.Context) *States {
	s := &States{plan: p, skipped: make([][]bool, len(p.folds)), passing: make([]int, len(p.folds))}
	s.buffer.account, s.blobs.account = memory.From(ctx), memory.From(ctx)
	for _, f := range p.folds {
		s.kernels = append(s.kernels, f.newKernel())
	}
	s.Reset()
	return s
}

// Reset forgets all states.
func (s *States) Reset() {
	s.buffer.data, s.blobs.data = s.buffer.data[:0], s.blobs.data[:0]
	s.add(1)
}

// Free gives the memory back before the task ends.
func (s *States) Free() {
	s.buffer.free()
	s.blobs.free()
}

// add makes n empty states, and returns the first.
func (s *States) add(n int) uint32 {
	first := len(s.buffer.data) / 8
	clear(s.buffer.extend(8 * n * s.plan.words))
	s.use(s.buffer.data, s.plan.words)
	return uint32(first)
}

func (s *States) use(rows []byte, width int) {
	s.rows, s.words, s.width = rows, memory.As[int64](rows), width
}

// Load makes b the batch whose rows are folded.
func (s *States) Load(b *column.Batch) {
	for i := range s.plan.folds {
		f, flags := &s.plan.folds[i], s.skipped[i][:0]
		if len(f.Filter) > 0 || slices.ContainsFunc(f.notNull, func(c int) bool { return len(b.Columns[c].Nulls) > 0 }) {
			flags = skipped(flags, b, f.Filter, f.notNull)
		}
		if s.skipped[i], s.passing[i] = flags, b.Len-bytes.Count(memory.Bytes(flags), []byte{1}); s.passing[i] > 0 {
			s.kernels[i].load(b)
		}
	}
}

// update folds loaded row first+i into states[i].
func (s *States) update(first int, states []uint32) {
	few, whole := s.areFew() && len(states) <= fewRows, false // whether s.few has all the rows
	for i, k := range s.kernels {
		if s.passing[i] == 0 {
			continue
		}
		targets, words, skips := states, s.words[s.plan.folds[i].offset:], len(s.skipped[i]) > 0
		byGroup, isSimple := k.(fewKernel)
		if isSimple && s.passing[i] <= len(s.skipped[i])/sparse {
			s.updateSparsely(k, words, states, first, s.skipped[i])
			continue
		} else if skips {
			s.masked = reuse.Slice(s.masked, len(states))
			targets = s.masked
			simd.ZeroWhere(targets, states, s.skipped[i][first:])
		}
		if !isSimple || !few || skips && !simd.Available { // a list would serve this fold alone
			k.update(s, words, targets, first)
			continue
		}
		if skips || !whole {
			s.few.take(targets, s.width, len(s.words))
		}
		whole = !skips
		byGroup.updateFew(&s.few, words, first)
	}
}

// sparse is how many rows must be skipped for each that passes, if it is to pay to seek those out.
const sparse = 16

func (s *States) updateSparsely(k kernel, words []int64, states []uint32, first int, skipped []bool) {
	flags := memory.Bytes(skipped[first:][:len(states)])
	for at := 0; ; at++ {
		gap := bytes.IndexByte(flags[at:], 0)
		if gap < 0 {
			return
		}
		at += gap
		k.update(s, words, states[at:at+1], first+at)
	}
}

// merge folds the state src, of later rows, into dst.
func (s *States) merge(dst, src uint32) { s.mergeAll([][2]uint32{{dst, src}}) }

// mergeAll merges each pair in turn.
func (s *States) mergeAll(pairs [][2]uint32) {
	for i, k := range s.kernels {
		words := s.words[s.plan.folds[i].offset:]
		for _, pair := range pairs {
			k.merge(s, words[pair[0]:], words[pair[1]:])
		}
	}
}

// encodeAll makes values the encodings of some states: their words, then the bytes
// of their blobs.
func (s *States) encodeAll(values *shuffle.Batch, states []uint32) {
	bounds, words := reuse.Slice(values.Bounds, 2*len(states)), s.words
	clear(bounds)
	s.offsets, s.numbers = reuse.Slice(s.offsets, len(states)), reuse.Slice(s.numbers, len(states))
	for _, blob := range s.plan.blobs {
		for i, state := range states {
			w := words[int(state)+blob:]
			s.offsets[i], bounds[2*i+1] = uint32(w[0]), bounds[2*i+1]+uint32(w[1])
		}
		memory.Prefetch(s.blobs.data, s.offsets)
	}
	size := 0
	if s.plan.words > 0 {
		size = rowcode.SpaceOut(bounds, len(s.plan.sent)*rowcode.IntBytes)
	}
	data, numbers := reuse.Slice(values.Data, size+spareBytes)[:size], s.numbers[:len(states)]
	for _, w := range s.plan.sent {
		column := words[w:]
		for i, state := range states {
			numbers[i] = column[state]
		}
		rowcode.PutInts(data, bounds, numbers, 0)
	}
	for _, blob := range s.plan.blobs {
		for i, state := range states {
			bounds[2*i+1] += uint32(copy(data[bounds[2*i+1]:], s.blob(words[int(state)+blob:])))
		}
	}
	values.Data, values.Bounds = data, bounds
}

// Append appends the encoding of a state.
func (s *States) Append(dst []byte, state uint64) []byte {
	s.encodeAll(&s.encoded, []uint32{uint32(state)})
	return append(dst, s.encoded.At(0)...)
}

// decodeAll adds a state for each encoded one, and returns the first.
func (s *States) decodeAll(encoded *shuffle.Batch) uint32 {
	first, width := s.add(encoded.Len()), s.plan.words
	data, places := slices.Grow(encoded.Data, rowcode.IntBytes), reuse.Slice(s.offsets, encoded.Len())
	for i := range places {
		places[i] = encoded.Bounds[2*i]
	}
	s.offsets = places
	// A word at a time, so that no load waits for the length of the one before.
	for _, w := range s.plan.sent {
		rowcode.GetInts(s.words[min(int(first)+w, len(s.words)):], width, data[:len(data)+rowcode.IntBytes], places, 0)
	}
	for _, blob := range s.plan.blobs {
		for i, at := range places {
			w := s.words[int(first)+i*width+blob:]
			places[i] += uint32(w[1])
			s.setBlob(w, data[at:places[i]])
		}
	}
	return first
}

// decode adds a state for an encoded one.
func (s *States) decode(encoded []byte) uint32 {
	return s.decodeAll(&shuffle.Batch{Data: encoded, Bounds: []uint32{0, uint32(len(encoded))}})
}

// keepOnly forgets all states but one, and returns what that becomes.
func (s *States) keepOnly(state uint32) uint32 {
	s.carried = s.Append(s.carried[:0], uint64(state))
	s.Reset()
	return s.decode(s.carried)
}

// results computes the results of the folds for some states.
func (s *States) results(dst []*column.Vector, states []uint32) error {
	// This comes first, as results point into the blobs, which move when they grow.
	clear(s.none[:])
	s.setBlob(s.none[:], s.plan.nulls)
	for i, k := range s.kernels {
		f := &s.plan.folds[i]
		if err := k.results(s, s.words[f.offset:], states, dst[f.result:]); err != nil {
			return retry.Permanent(fmt.Errorf("%s: %w", f.Name, err))
		}
	}
	return nil
}

// A blob is bytes that belong to a state. Its first word holds its room above its
// offset, and its second its length.
const blobWords = 2

func (s *States) blob(words []int64) []byte { return s.blobs.data[uint32(words[0]):][:words[1]] }

func (s *States) setBlob(words []int64, data []byte) {
	if room := int(words[0] >> 32); len(data) > room {
		room = max(len(data)+2, min(2*room, 1<<30)) // growing by steps bounds what is wasted
		words[0] = int64(room)<<32 | int64(len(s.blobs.data))
		s.blobs.extend(room)
	}
	words[1] = int64(copy(s.blobs.data[uint32(words[0]):], data))
}

// An arena is a buffer that grows. Once it is large it comes from an account.
type arena struct {
	account *memory.Account
	data    []byte
	mapped  bool
}

// extend adds n bytes of arbitrary contents, and returns them.
func (a *arena) extend(n int) []byte {
	used := len(a.data)
	if need := used + n + spareBytes; need > cap(a.data) {
		a.grow(max(need, 2*cap(a.data)))
	}
	a.data = a.data[:used+n]
	return a.data[used:]
}

// spareBytes after some records let their readers move whole words.
const spareBytes = 32

func (a *arena) grow(size int) {
	var larger []byte
	mapped := size > 1<<20
	if mapped {
		// Pages cost nothing until they are touched, and growing touches them twice.
		larger = a.account.Alloc(max(size, int(min(a.account.Share()/16, 256<<20))))
	} else {
		larger = make([]byte, (size+7)&^7)
	}
	larger = append(larger[:0], a.data...)
	a.free()
	a.data, a.mapped = larger, mapped
}

func (a *arena) free() {
	if a.mapped {
		a.account.Free(a.data)
	}
	a.data, a.mapped = nil, false
}
