package shuffle

// A Combiner folds the values of equal keys before they are shuffled. The table
// keeps one word of state for each key: a small value itself, or the index of a
// larger one that the combiner holds.
//
// A reader may get several partial results for one key, in the order of the
// records that they stand for.
type Combiner interface {
	// Fold folds the value of record first+i of the batch into state i, for
	// each state in turn.
	Fold(first int, states States)

	// Append appends the encoding of a state to dst.
	Append(dst []byte, state uint64) []byte

	// HeapSize returns the bytes that the combiner holds for its states.
	HeapSize() int64

	// Reset forgets all states.
	Reset()
}

// A batchCombiner is a Combiner that works on columns.
type batchCombiner interface {
	// StateWords returns how many words the table is to keep for each key.
	StateWords() int

	// AppendAll fills values, which is empty, with the encoding of each state.
	AppendAll(values *Batch, states States)

	// Bypassed returns how many records it has folded into states that it knew
	// already, without the table, since it was reset. That is 0 once it stops.
	Bypassed() int
}

// States are the states of consecutive records. Equal keys share one.
type States struct {
	entries []byte
	words   []uint64 // the same
	width   int
	starts  []uint32
	fresh   *[step]bool
}

// Len returns the number of records.
func (s *States) Len() int { return len(s.starts) }

// At returns the state of record i. A fresh state is zero, and has had no value.
func (s *States) At(i int) (state *uint64, fresh bool) {
	return &s.words[s.starts[i]], s.fresh[uint8(i)]
}

// Rows is for the engine's own combiners, whose states have several words. It returns
// all states as rows of so many words, and the word at which each record's starts.
// Row 0 is no key's, and is the combiner's to write to.
func (s *States) Rows() (rows []byte, width int, starts []uint32) {
	return s.entries, s.width, s.starts
}

// When a full table has removed less than a fifth of its records, eight times
// as many go straight through before it gets another try.
const restFactor = 8

func worthwhile(records, keys int) bool { return 4*records >= 5*keys }

// combining is the part of a Writer that folds equal keys.
type combining struct {
	writer   *Writer
	combiner Combiner
	batched  batchCombiner // the same, if it is one
	table    *table
	census   census
	mayGrow  bool // beyond the cache

	records  int   // in the table
	resting  int   // records still to pass it by
	reserved int64 // for the combiner's heap
	values   Batch
}

// Combine is like Write, but has c fold the values, which only c knows. Every
// call for one partition of the input must pass the same combiner.
func (w *Writer) Combine(keys *Batch, c Combiner) error { return w.CombineSection(0, 1, keys, c) }

// CombineSection is [Writer.Combine] for records in so many sections that share no key. Each
// has a combiner and a table of its own, so one whose keys hardly repeat slows no other.
func (w *Writer) CombineSection(section, sections int, keys *Batch, c Combiner) error {
	if w.sections == nil {
		w.sections = make([]*combining, sections)
	}
	if w.sections[section] == nil {
		batched, stateWords := batchCombiner(nil), 1
		if batched, _ = c.(batchCombiner); batched != nil {
			stateWords = batched.StateWords()
		}
		w.sections[section] = &combining{writer: w, combiner: c, batched: batched, table: newTable(w.account, int(w.account.Share()/4)/sections, stateWords)}
	}
	for first := 0; first < keys.Len(); first += step {
		some := keys.Slice(first, min(first+step, keys.Len()))
		if err := w.sections[section].add(first, &some); err != nil {
			return err
		}
	}
	return nil
}

// EndCombining writes what has been folded, after which Combine may get another combiner.
func (w *Writer) EndCombining() error {
	defer w.freeSections()
	for _, c := range w.sections {
		if c == nil {
			continue
		}
		if err := c.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) freeSections() {
	for _, c := range w.sections {
		if c != nil {
			c.table.free()
			w.account.Release(c.reserved)
		}
	}
	w.sections = nil
}

func (c *combining) add(first int, keys *Batch) error {
	if c.resting > 0 {
		c.resting -= keys.Len()
		return c.passBy(first, keys)
	}
	bypassed := 0
	if c.batched != nil {
		bypassed = c.batched.Bypassed()
	}
	pays := worthwhile(c.records+bypassed, c.table.keys())
	switch {
	case !c.mayGrow && bypassed == 0: // emptying it would end a bypass
		c.table.most = cachedKeys
	case !pays:
		c.table.most = trialKeys
	default:
		c.table.most = mostKeys
	}
	if longBytes := c.table.hash(keys); !c.table.makeRoom(longBytes) || !c.reserveHeap() {
		if !pays {
			if c.resting = restFactor * c.records; c.mayGrow { // the census was wrong
				c.mayGrow, c.census.idle = false, c.resting
			}
		}
		if err := c.flush(); err != nil {
			return err
		}
		return c.add(first, keys)
	}
	c.records += keys.Len()
	c.combiner.Fold(first, c.table.lookUp(keys))
	return nil
}

// reserveHeap counts the combiner's memory, and reports whether it may stay.
func (c *combining) reserveHeap() bool {
	const grain = 256 << 10
	size := c.combiner.HeapSize()
	if size > c.reserved {
		c.writer.account.Reserve(size + grain - c.reserved)
		c.reserved = size + grain
	}
	// Half the table's limit, as the collector needs as much again.
	return size <= int64(c.table.limit/2) || c.table.keys() == 0
}

// passBy gives each record a state of its own, and writes it at once.
func (c *combining) passBy(first int, keys *Batch) error {
	states := c.table.spare(keys.Len())
	c.combiner.Fold(first, states)
	defer c.combiner.Reset()
	return c.write(keys, states)
}

// flush moves the table's contents to the writer's buckets.
func (c *combining) flush() error {
	defer c.combiner.Reset()
	c.records = 0
	return c.table.drain(c.write)
}

func (c *combining) write(keys *Batch, states States) error {
	if !c.mayGrow && c.census.count(keys, min(c.table.capacity(), trialKeys), c.writer.spec.likelyRecords()) {
		c.mayGrow, c.resting = true, 0
	}
	c.values.Reset()
	if c.batched != nil {
		c.batched.AppendAll(&c.values, states)
	} else {
		for _, start := range states.starts {
			c.values.Extend(c.combiner.Append(c.values.Data, states.words[start]))
		}
	}
	return c.writer.Write(keys, &c.values)
}
