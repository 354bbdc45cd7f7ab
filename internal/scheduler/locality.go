package scheduler

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// A place is a worker, a host or a rack, by its level. At level Any it is everywhere.
type place struct {
	level Level
	name  string
}

var everywhere = place{level: Any}

func (w *worker) places() [3]place {
	return [...]place{{ProcessLocal, string(w.ID)}, {NodeLocal, w.Host}, {RackLocal, w.Rack}}
}

// A placement lists the places where a task would like to run, best first.
type placement []place

func (p placement) hosts() (hosts []string) {
	for _, at := range p {
		if at.level == NodeLocal {
			hosts = append(hosts, at.name)
		}
	}
	return hosts
}

// levelOn returns the level at which the task would run on w.
func (p placement) levelOn(w *worker) Level {
	if len(p) == 0 {
		return NoPref
	}
	for _, at := range w.places() {
		if slices.Contains(p, at) {
			return at.level
		}
	}
	return Any
}

// bestLevel returns the best level that a live worker offers, or Any. Waiting
// for a better one would be in vain.
func (m *machine) bestLevel(p placement) Level {
	for _, at := range p {
		if m.live[at] > 0 {
			return at.level
		}
	}
	return Any
}

// A locator finds the placements of a stage's tasks.
type locator struct {
	caches map[graph.ID]*cache
	last   *graph.Node
	cached bool // whether any node of the stage is

	// shortcut leads past the nodes that only hand their parent's preference on.
	// It is nil for those with no preference above them.
	shortcut map[*graph.Node]*graph.Node
}

func (m *machine) newLocator(st *stage) *locator {
	l := &locator{caches: m.caches, last: st.node, shortcut: map[*graph.Node]*graph.Node{}}
	for _, node := range st.fused {
		cached := m.caches[node.ID] != nil
		l.cached = l.cached || cached
		switch {
		case cached || node.Locate != nil:
			l.shortcut[node] = node
		case !slices.ContainsFunc(node.Deps, l.leadsToPreference):
		case len(node.Deps) == 1 && node.Deps[0].Narrow == nil:
			l.shortcut[node] = l.shortcut[node.Deps[0].Parent]
		default:
			l.shortcut[node] = node
		}
	}
	return l
}

func (l *locator) leadsToPreference(dep graph.Dependency) bool {
	return dep.Shuffle == nil && l.shortcut[dep.Parent] != nil
}

type nodePartition struct {
	node      *graph.Node
	partition int
}

// locate returns the nearest cached copies and input locations that a partition
// reaches through narrow dependencies.
func (l *locator) locate(partition int) placement {
	if l.shortcut[l.last] == nil {
		return nil
	}
	var holders []*worker
	var input graph.Locations
	located := false
	seen := map[nodePartition]bool{}
	for todo := []nodePartition{{l.shortcut[l.last], partition}}; len(todo) > 0; todo = todo[1:] {
		at := todo[0]
		if c := l.caches[at.node.ID]; c != nil && holders == nil {
			holders = c.holders[at.partition]
		}
		if !located && at.node.Locate != nil {
			input = at.node.Locate(at.partition)
			located = len(input.Hosts)+len(input.Racks) > 0
		}
		if located && (holders != nil || !l.cached) {
			break
		}
		todo = l.appendParents(todo, at, seen)
	}
	return newPlacement(holders, input)
}

func (l *locator) appendParents(todo []nodePartition, at nodePartition, seen map[nodePartition]bool) []nodePartition {
	for _, dep := range at.node.Deps {
		if !l.leadsToPreference(dep) {
			continue
		}
		for _, p := range parentPartitions(dep, []int{at.partition}) {
			if parent := (nodePartition{l.shortcut[dep.Parent], p}); !seen[parent] {
				seen[parent] = true
				todo = append(todo, parent)
			}
		}
	}
	return todo
}

func newPlacement(holders []*worker, input graph.Locations) placement {
	p := make(placement, 0, len(holders)+len(input.Hosts)+len(input.Racks))
	for _, w := range holders {
		p = append(p, place{ProcessLocal, string(w.ID)})
	}
	for _, host := range input.Hosts {
		p = append(p, place{NodeLocal, host})
	}
	for _, rack := range input.Racks {
		p = append(p, place{RackLocal, rack})
	}
	return p
}
