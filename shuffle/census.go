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
	censusRate  = 256
	leastCensus = 256 // keys that it takes to tell
	mostCensus  = trialKeys / censusRate
)

// count takes at most a step of keys, and reports whether a large table would pay.
func (c *census) count(keys *Batch) bool {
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
	pays := len(c.seen) >= leastCensus && worthwhile(c.records, len(c.seen))
	if !pays && len(c.seen) >= mostCensus {
		c.idle = restFactor * censusRate * c.records
	}
	if pays || c.idle > 0 {
		c.seen, c.records = nil, 0
	}
	return pays
}
