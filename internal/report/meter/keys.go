package meter

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	// A task counts each of its first keys, and then a sample that thins as it
	// goes on, so that the cost grows only with the logarithm of the records.
	exactKeys = 4096

	keysPerTask = 32
	keysTallied = 2048
	longestKey  = 1024
)

// A Key is a key as people read it, and about how many records have it.
type Key struct {
	Key     string `json:"key"`
	Records int64  `json:"records"`
}

// A Tally counts the heaviest keys in bounded memory. When it is full it forgets
// the lighter half, so a count may be too low.
type Tally struct{ counts map[string]int64 }

func (t *Tally) add(key string, records int64) {
	if len(t.counts) == keysTallied {
		kept := t.Heaviest(keysTallied / 2)
		clear(t.counts)
		t.AddAll(kept)
	}
	put(&t.counts, key, t.counts[key]+records)
}

// AddAll adds the counts of another tally.
func (t *Tally) AddAll(keys []Key) {
	for _, k := range keys {
		t.add(k.Key, k.Records)
	}
}

// Heaviest returns up to n keys, heaviest first.
func (t *Tally) Heaviest(n int) []Key {
	keys := make([]Key, 0, len(t.counts))
	for key, records := range t.counts {
		keys = append(keys, Key{key, records})
	}
	slices.SortFunc(keys, func(a, b Key) int {
		if a.Records != b.Records {
			return cmp.Compare(b.Records, a.Records)
		}
		return strings.Compare(a.Key, b.Key)
	})
	return slices.Clone(keys[:min(n, len(keys))])
}

// A keySample tallies a sample of one attempt's keys.
type keySample struct {
	Tally
	seen    int64 // records before the current batch
	next    int64 // the record to sample next
	credit  int64 // how many records it stands for, less one
	random  rand.PCG
	scratch []byte
}

// longestStep is the most records that one sampled key stands for by now.
func (s *keySample) longestStep() int64 { return 2*(s.next/exactKeys) + 1 }

// heaviest leaves out the keys that chance alone may have made look heavy.
func (s *keySample) heaviest() []Key {
	noise := 4 * (s.longestStep() - 1)
	return slices.DeleteFunc(s.Heaviest(keysPerTask), func(k Key) bool { return k.Records <= noise })
}

// CountsKeys reports whether [Task.SeeKeys] does anything.
func (t *Task) CountsKeys() bool { return t != nil && t.keys != nil }

// SeeKeys shows the meter n records on their way to a shuffle. For a few of them
// it calls spell, which appends a record's key as people read it. Only the
// attempt's own goroutine may call it.
func (t *Task) SeeKeys(n int, spell func(dst []byte, record int) []byte) {
	if !t.CountsKeys() {
		return
	}
	s := t.keys
	for end := s.seen + int64(n); s.next < end; s.next += s.credit + 1 {
		s.scratch = spell(s.scratch[:0], int(s.next-s.seen))
		s.add(string(s.scratch[:min(len(s.scratch), longestKey)]), s.credit+1)
		// Steps of random length do not fall in with a pattern in the input.
		s.credit = int64(s.random.Uint64() % uint64(s.longestStep()))
	}
	s.seen += int64(n)
}
