package shuffle

import "github.com/rddbatch/rddbatch/internal/memory"

// makeRoom grows the table for a step of new keys, and reports whether it could.
// An empty table always can.
func (t *table) makeRoom(longBytes int) bool {
	need := len(t.lengths) + step
	if need > t.most && t.keys() > 0 {
		return false
	}
	if need > t.room {
		// Pages cost nothing until they are touched, and growing touches them twice.
		room := 8 * t.room
		if room > smallKeys {
			room = mostKeys
		}
		if room = min(room, t.capacity()); room < max(need, t.room*3/2) {
			return false
		}
		t.moveEntries(room)
	}
	if shelves := len(t.directory); need > shelfLoad*shelves {
		if shelves *= 2; 2*shelfLoad*shelves <= min(t.room, trialKeys) {
			shelves *= 2
		}
		t.relist(shelves)
	}
	return t.makeArenaRoom(len(t.arena) + longBytes)
}

// capacity returns how many keys like those so far the limit allows. Their part of
// the directory, and of the arena, may be twice the least.
func (t *table) capacity() int {
	return t.limit / (8*t.width + 1 + 2*shelfBytes/shelfLoad + 2*len(t.arena)/len(t.lengths))
}

func (t *table) makeArenaRoom(need int) bool {
	if need <= cap(t.arena) {
		return true
	}
	left := t.limit - len(t.entries) - len(t.shelves)
	size := max(need, min(4*cap(t.arena), left))
	if t.keys() > 0 && (size < cap(t.arena)*3/2 || size > left) {
		return false
	}
	t.arena = t.regrown(t.arena, size)
	return true
}

// regrown returns a buffer of a larger capacity with the same contents.
func (t *table) regrown(old []byte, size int) []byte {
	defer t.account.Free(old)
	return append(t.account.Alloc(size)[:0], old...)
}

func (t *table) moveEntries(room int) {
	size := 8 * t.width * room
	t.entries = t.regrown(t.entries[:8*t.width*len(t.lengths)], size)[:size]
	t.words, t.lengths, t.room = memory.As[uint64](t.entries), t.regrown(t.lengths, room), room
}

// relist makes a new directory.
func (t *table) relist(shelves int) {
	t.account.Free(t.shelves)
	t.shelves = t.account.Alloc(shelves * shelfBytes)
	clear(t.shelves)
	t.directory = memory.As[shelf](t.shelves)
	var tickets [step]ticket
	for first := 1; first < len(t.lengths); first += step {
		lengths := t.lengths[first:min(first+step, len(t.lengths))]
		for i, length := range lengths {
			key := t.key(uint32(first + i))
			if tickets[i] = ticket(key[0]); length != longKey {
				tickets[i] = shortTicket(key[0], key[1], uint32(length))
			}
			t.offsets[i] = t.directory.home(tickets[i]) * shelfBytes
		}
		memory.Prefetch(t.shelves, t.offsets[:len(lengths)])
		for i := range lengths {
			t.directory.put(tickets[i], uint32(first+i))
		}
	}
}

func (t *table) empty() {
	clear(t.shelves)
	clear(t.words[:t.width])
	t.lengths, t.arena = t.lengths[:1], t.arena[:0]
}

func (t *table) free() {
	for _, buffer := range []*[]byte{&t.shelves, &t.entries, &t.lengths, &t.arena} {
		t.account.Free(*buffer)
		*buffer = nil
	}
	t.directory, t.words = nil, nil
}
