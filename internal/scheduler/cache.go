package scheduler

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// A cache records which workers hold the partitions of one node.
type cache struct {
	holders map[int][]*worker
	sources []graph.ID // the shuffles that the node is made from
}

// missing returns those of the partitions that no worker holds. c may be nil.
func (c *cache) missing(partitions []int) []int {
	if c == nil {
		return partitions
	}
	return slices.DeleteFunc(slices.Clone(partitions), func(p int) bool { return len(c.holders[p]) > 0 })
}

// noteCacheChanges records what an attempt did to its worker's cache.
func (m *machine) noteCacheChanges(a *attempt, o Outcome) {
	if a.worker.removed {
		return
	}
	for _, entry := range o.Cached {
		c := m.cacheOf(a.stage, entry.Node)
		if !slices.Contains(c.holders[entry.Partition], a.worker) {
			c.holders[entry.Partition] = append(c.holders[entry.Partition], a.worker)
		}
	}
	for _, entry := range o.Evicted {
		m.evict(entry, a.worker)
	}
	if a.tainted {
		for _, entry := range o.Cached {
			if c := m.caches[entry.Node]; c != nil && len(c.sources) > 0 {
				m.uncache(entry.Node)
			}
		}
	}
}

// cacheOf returns the record for one of a stage's nodes, and starts it if need be.
func (m *machine) cacheOf(st *stage, node graph.ID) *cache {
	if c := m.caches[node]; c != nil {
		return c
	}
	c := &cache{holders: map[int][]*worker{}}
	m.caches[node] = c
	if i := slices.IndexFunc(st.fused, func(n *graph.Node) bool { return n.ID == node }); i >= 0 {
		_, reads := cut(st.fused[i])
		for _, dep := range reads {
			source := m.mapStage(dep)
			source.caches = with(source.caches, node)
			c.sources = append(c.sources, source.shuffleID)
		}
	}
	return c
}

func (m *machine) evict(entry CachedPartition, w *worker) {
	c := m.caches[entry.Node]
	if c == nil {
		return
	}
	if c.holders[entry.Partition] = without(c.holders[entry.Partition], w); len(c.holders[entry.Partition]) == 0 {
		delete(c.holders, entry.Partition)
	}
	if len(c.holders) == 0 {
		m.uncache(entry.Node)
	}
}

// uncache forgets a node's cached partitions, and has their workers drop them.
func (m *machine) uncache(node graph.ID) {
	c := m.caches[node]
	if c == nil {
		return
	}
	delete(m.caches, node)
	for _, id := range c.sources {
		if source := m.shuffles[id]; source != nil {
			delete(source.caches, node)
		}
	}
	holding := map[*worker]bool{}
	for _, holders := range c.holders {
		for _, w := range holders {
			holding[w] = true
		}
	}
	for _, w := range m.workers {
		if holding[w] {
			w.Executor.Uncache(node)
		}
	}
}
