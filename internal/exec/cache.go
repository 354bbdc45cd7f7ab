package exec

import (
	"slices"
	"sync"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/shuffle"
)

// cache holds computed partitions. Each is a sequence of encoded records, so
// the budget knows its size exactly and evicts it as it does a map output.
type cache struct {
	mu      sync.Mutex
	entries map[scheduler.CachedPartition]*entry
}

type entry struct {
	output *shuffle.Output
	users  int // the cache itself, and the tasks that are reading it
}

// Cached returns a partition from the cache. It stays whole until release is
// called.
func (t *Task) Cached(key scheduler.CachedPartition) (_ *shuffle.Output, release func(), ok bool) {
	c := &t.executor.cache
	c.mu.Lock()
	e := c.entries[key]
	if e != nil {
		e.users++
	}
	c.mu.Unlock()
	if e == nil {
		return nil, nil, false
	}
	unhold, ok := e.output.Hold()
	if !ok {
		t.Evict(key)
		c.release(e)
		return nil, nil, false
	}
	return e.output, func() { unhold(); c.release(e) }, true
}

// Cache hands a partition to the cache, with what was counted while computing it.
func (t *Task) Cache(key scheduler.CachedPartition, output *shuffle.Output, counters scheduler.Counters) {
	if t.outcome.CacheCounters == nil {
		t.outcome.CacheCounters = map[scheduler.CachedPartition]scheduler.Counters{}
	}
	t.outcome.CacheCounters[key] = counters
	t.executor.cache.replace(key, &entry{output: output, users: 1})
	t.outcome.Cached = append(t.outcome.Cached, key)
	t.outcome.Evicted = slices.DeleteFunc(t.outcome.Evicted, func(k scheduler.CachedPartition) bool { return k == key })
}

// Evict drops a partition that turned out to be of no use.
func (t *Task) Evict(key scheduler.CachedPartition) {
	t.executor.cache.replace(key, nil)
	t.outcome.Evicted = append(t.outcome.Evicted, key)
}

func (c *cache) replace(key scheduler.CachedPartition, e *entry) {
	c.mu.Lock()
	old := c.entries[key]
	delete(c.entries, key)
	if e != nil {
		if c.entries == nil {
			c.entries = map[scheduler.CachedPartition]*entry{}
		}
		c.entries[key] = e
	}
	c.mu.Unlock()
	if old != nil {
		c.release(old)
	}
}

func (c *cache) dropAll(of func(graph.ID) bool) {
	var keys []scheduler.CachedPartition
	c.mu.Lock()
	for key := range c.entries {
		if of(key.Node) {
			keys = append(keys, key)
		}
	}
	c.mu.Unlock()
	for _, key := range keys {
		c.replace(key, nil)
	}
}

func (c *cache) release(e *entry) {
	c.mu.Lock()
	e.users--
	unused := e.users == 0
	c.mu.Unlock()
	if unused {
		e.output.Free()
	}
}
