package shuffle

import "github.com/rddbatch/rddbatch/sortpartition"

// A census tells whether a large table would remove enough of the records that a
// small one lets through. It keeps the hashes of only one key in 256, which costs
// far less than trying.
type census struct {
	seen    map[uint64]struct{}
	records int // of the keys seen
	idle    int // records still to ignore, after a count that found too few repeats
	hashes  [step]uint64
}

const (
	censusRate    = 256
	fewestRepeats = 16 // that it takes to tell
	mostCensus    = trialKeys / censusRate
)

// count takes at most a step of keys, and reports whether a table with room for so
// many would pay. Repeats that it only foresees count if they are due within the
// records that the task is likely to have.
func (c *census) count(keys *Batch, room, likelyRecords int) bool {
	if c.idle > 0 {
		c.idle -= keys.Len()
		return false
	}
	if c.seen == nil {
		c.seen = map[uint64]struct{}{}
	}
	for _, hash := range sortpartition.HashAll(c.hashes[:], keys) {
		if hash>>24%censusRate == 0 { // bits that neither order a table nor choose a partition
			c.seen[hash] = struct{}{}
			c.records++
		}
	}
	// Among n records of k keys, about n²/2k are repeats. That tells k long before
	// most are, and a table is worthwhile up to a k of two and a half times its room.
	repeats := c.records - len(c.seen)
	distinct := censusRate * c.records * c.records / max(2*repeats, 1)
	pays := repeats >= fewestRepeats && 2*distinct <= 5*room && (distinct <= likelyRecords || worthwhile(c.records, len(c.seen)))
	if !pays && len(c.seen) >= mostCensus {
		c.idle = restFactor * censusRate * c.records
	}
	if pays || c.idle > 0 {
		c.seen, c.records = nil, 0
	}
	return pays
}
