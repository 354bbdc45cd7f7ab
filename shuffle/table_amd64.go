//go:build !purego

package shuffle

// These are the table's passes in assembly. Each also asks the cache for what the
// next will need, so that the wait overlaps its own work.

func (t *table) hashAsShort(data []byte, bounds []uint32) (longest uint32) {
	done, longest := hashSSE2(&t.probes, data, bounds[:min(len(bounds), 2*step)], t.directory)
	return max(longest, t.hashEach(done, data, bounds))
}

func (t *table) guess(n int) { guessSSE2(t.found[:n], &t.probes, t.directory, t.words, t.width) }

func (t *table) confirm(n int) {
	t.short = t.short[:confirmSSE2((*[step]uint8)(t.short[:step]), t.found[:n], &t.probes, t.words[t.width-keyWords:])]
}

// hashSSE2 stops at a key that lies at the end of data.
//
//go:noescape
func hashSSE2(probes *[step]probe, data []byte, bounds []uint32, d directory) (done int, longest uint32)

//go:noescape
func guessSSE2(found []uint32, probes *[step]probe, d directory, words []uint64, width int)

//go:noescape
func confirmSSE2(wrong *[step]uint8, found []uint32, probes *[step]probe, keys []uint64) (count int)
