package scheduler

import (
	"cmp"
	"errors"
	"slices"

	"github.com/rddbatch/rddbatch/internal/graph"
)

var errNotNeeded = errors.New("no job needs the task any more")

// plan works out afresh which stages each job waits for, starts those that can
// run and stops the others. It follows the start or end of a job and any loss.
// While all goes well, complete keeps the plan true.
func (m *machine) plan() {
	m.stale = false
	all := slices.Concat(m.ending, m.jobs)
	for _, j := range all {
		j.ready = nil
		for _, st := range j.held {
			st.wantedBy, st.waiters, st.inputs = nil, nil, nil
		}
	}
	for _, j := range m.jobs {
		m.planJob(j)
	}
	for _, j := range all {
		for _, st := range j.held {
			if len(st.wantedBy) == 0 {
				m.shut(st, cmp.Or(j.err, errNotNeeded))
			}
		}
	}
}

// planJob walks from a job's result up to the stages that can run.
func (m *machine) planJob(j *job) {
	for todo := []*stage{j.result}; len(todo) > 0; todo = todo[1:] {
		st := todo[0]
		if slices.Contains(st.wantedBy, j) {
			continue
		}
		m.holdParents(j, st)
		if st.wantedBy = append(st.wantedBy, j); len(st.wantedBy) == 1 {
			st.blockers = m.findBlockers(st)
			st.unmet = len(st.blockers)
			for _, parent := range st.blockers {
				parent.waiters = append(parent.waiters, st)
			}
		}
		todo = append(todo, st.blockers...)
		if st.unmet == 0 {
			j.ready = append(j.ready, st)
			m.open(st)
		}
	}
}

func (m *machine) holdParents(j *job, st *stage) {
	if st.fused == nil {
		st.fused, st.reads = cut(st.node)
	}
	st.parents = st.parents[:0]
	for _, dep := range st.reads {
		parent := m.mapStage(dep)
		j.hold(parent, dep.Parent, dep.Shuffle)
		st.parents = append(st.parents, parent)
	}
}

// cut returns the nodes that last reaches without a shuffle, parents first, and
// the shuffles that they read, each once.
func cut(last *graph.Node) (fused []*graph.Node, reads []graph.Dependency) {
	type frame struct {
		node *graph.Node
		next int
	}
	seen, read := map[*graph.Node]bool{last: true}, map[graph.ID]bool{}
	for stack := []frame{{node: last}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.next == len(top.node.Deps) {
			fused = append(fused, top.node)
			stack = stack[:len(stack)-1]
			continue
		}
		dep := top.node.Deps[top.next]
		top.next++
		switch {
		case dep.Shuffle == nil && !dep.Unused && !seen[dep.Parent]:
			seen[dep.Parent] = true
			stack = append(stack, frame{node: dep.Parent})
		case dep.Shuffle != nil && !read[dep.Shuffle.ID]:
			read[dep.Shuffle.ID] = true
			reads = append(reads, dep)
		}
	}
	return fused, reads
}

func incomplete(st *stage) bool { return st.remaining > 0 }

// findBlockers returns the incomplete parents that the stage's idle tasks need.
// Running tasks may have read all they need, and will say so if not.
func (m *machine) findBlockers(st *stage) (blockers []*stage) {
	if !slices.ContainsFunc(st.parents, incomplete) {
		return nil
	}
	var idle []int
	for i := range st.parts {
		if st.parts[i].idle() {
			idle = append(idle, st.parts[i].partition)
		}
	}
	if len(idle) == 0 {
		return nil
	}
	needed := m.neededShuffles(st, idle)
	for _, parent := range st.parents {
		if incomplete(parent) && (needed[parent.shuffleID] || st.forced[parent.shuffleID]) {
			blockers = append(blockers, parent)
		}
	}
	return blockers
}

// neededShuffles follows partitions of a stage up its narrow dependencies, as
// far as they are not cached, and returns the shuffles that they come to.
func (m *machine) neededShuffles(st *stage, partitions []int) map[graph.ID]bool {
	needed := map[graph.ID]bool{}
	wanted := map[*graph.Node][]int{st.node: partitions}
	for _, node := range slices.Backward(st.fused) {
		missing := m.caches[node.ID].missing(wanted[node])
		delete(wanted, node)
		if len(missing) == 0 {
			continue
		}
		for _, dep := range node.Deps {
			if dep.Shuffle != nil {
				needed[dep.Shuffle.ID] = true
			} else {
				wanted[dep.Parent] = union(wanted[dep.Parent], parentPartitions(dep, missing))
			}
		}
	}
	return needed
}

// parentPartitions returns, in order, what the partitions read through a narrow dependency.
func parentPartitions(dep graph.Dependency, partitions []int) []int {
	if dep.Narrow == nil {
		return partitions
	}
	var all []int
	for _, p := range partitions {
		all = append(all, dep.Narrow(p)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// union merges two sorted sets, and changes neither.
func union(a, b []int) []int {
	if len(a) == 0 || slices.Equal(a, b) {
		return b
	}
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// complete finishes a stage whose last task is done, and starts those that waited for it.
func (m *machine) complete(st *stage) {
	m.shut(st, nil)
	if st.job != nil {
		m.end(st.job, nil)
		return
	}
	for _, j := range st.wantedBy {
		j.ready = without(j.ready, st)
	}
	for _, child := range st.waiters {
		if child.unmet--; child.unmet > 0 || len(child.wantedBy) == 0 {
			continue
		}
		for _, j := range child.wantedBy {
			j.ready = append(j.ready, child)
		}
		m.open(child)
	}
	// A stage that ends while it waits, by its running tasks, leaves its blockers unwanted.
	m.stale = m.stale || st.unmet > 0
	st.wantedBy, st.waiters = nil, nil
}

// fail ends the jobs that wait for a stage.
func (m *machine) fail(st *stage, err error) {
	for _, j := range st.wantedBy {
		m.end(j, err)
	}
}
