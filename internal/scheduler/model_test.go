package scheduler

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// A history stands for records: it has the version of every map output that
// they were made from. A result is right if it never mixes two versions of one.
type history map[[2]int64]uint64

func (h history) merge(other history) (consistent bool) {
	consistent = true
	for output, version := range other {
		consistent = consistent && (h[output] == 0 || h[output] == version)
		h[output] = version
	}
	return consistent
}

type file struct {
	history
	worker    *simWorker
	discarded bool
}

// A model computes histories as an executor computes records, with faults.
type model struct {
	*sim
	random *rand.Rand
	cached map[graph.ID]bool
	dead   map[*simWorker]bool
	files  []*file
}

func (m *model) compute(w *simWorker, t Task, n *graph.Node, o *Outcome) history {
	entry := CachedPartition{n.ID, t.Partition}
	if h, ok := w.cache[entry]; ok && m.random.IntN(10) > 0 {
		return h
	}
	h := history{}
	for _, dep := range n.Deps {
		if dep.Shuffle == nil {
			h.merge(m.compute(w, t, dep.Parent, o))
			continue
		}
		outputs, ok := t.Inputs[dep.Shuffle.ID]
		if !ok {
			o.Err = &FetchError{Shuffle: dep.Shuffle.ID, Map: -1}
		}
		for i, output := range outputs {
			f := output.Handle.(*file)
			if f.discarded || m.dead[f.worker] {
				m.t.Fatal("a task was given an output that is gone")
			}
			if h.merge(f.history); m.random.IntN(150) == 0 {
				o.Err = FetchError{Shuffle: dep.Shuffle.ID, Map: i}
			}
		}
	}
	if m.cached[n.ID] && o.Err == nil {
		w.cache[entry] = h
		o.Cached = append(o.Cached, entry)
	}
	return h
}

func (m *model) attempt(w *simWorker, t Task) (time.Duration, Outcome) {
	o := Outcome{Counters: Counters{fmt.Sprint(t.Shuffle, t.Action, t.Partition): 1}}
	h := history{}
	h.merge(m.compute(w, t, t.Node, &o))
	if o.Err == nil && m.random.IntN(15) == 0 {
		o.Err = errors.New("flaky")
	}
	if o.Value = h; t.Shuffle != nil && o.Err == nil {
		version := uint64(1)
		if t.Shuffle.ID%3 == 0 { // It picks random keys.
			version = m.random.Uint64()
		}
		for _, v := range h {
			version += v
		}
		h[[2]int64{int64(t.Shuffle.ID), int64(t.Partition)}] = version
		m.files = append(m.files, &file{history: h, worker: w})
		o.Output = MapOutput{Handle: m.files[len(m.files)-1], Digest: version}
	}
	return time.Duration(1+m.random.IntN(1000)) * time.Millisecond << (m.random.IntN(10) / 9 * 4), o
}

func (m *model) randomGraph(partitions int) (nodes []*graph.Node, shuffles []graph.ID) {
	nodes = append(nodes, node(partitions))
	for range 8 {
		n := node(partitions)
		for range 1 + m.random.IntN(2) {
			dep := narrow(nodes[len(nodes)-1-m.random.IntN(min(3, len(nodes)))])
			if m.random.IntN(2) == 0 {
				dep = wide(dep.Parent)
				shuffles = append(shuffles, dep.Shuffle.ID)
			}
			n.Deps = append(n.Deps, dep)
		}
		m.cached[n.ID] = m.random.IntN(4) == 0
		nodes = append(nodes, n)
	}
	return nodes, shuffles
}

func (m *model) runJobs(nodes []*graph.Node, counted Counters) (succeeded int) {
	var specs []Job
	var results []map[int]history
	for range 1 + m.random.IntN(3) {
		got := map[int]history{}
		results = append(results, got)
		specs = append(specs, Job{
			Node: nodes[m.random.IntN(len(nodes))], Action: graph.NewID(), Attempts: 20,
			OnRestart: func() bool { clear(got); return true },
			OnResult: func(p int, v any) {
				if got[p] != nil {
					m.t.Fatalf("partition %d came twice", p)
				}
				got[p] = v.(history)
			},
		})
	}
	jobs, _ := m.run(specs...)
	for i, j := range jobs {
		for name, n := range j.counters {
			if counted[name] += n; counted[name] > 1 {
				m.t.Fatalf("%s was counted twice", name)
			}
		}
		if j.err != nil && strings.Contains(j.err.Error(), "lost 8 times") {
			continue
		}
		if j.err != nil || len(results[i]) != specs[i].Node.Partitions {
			m.t.Fatalf("%d results, error %v", len(results[i]), j.err)
		}
		all := history{}
		for _, h := range results[i] {
			if !all.merge(h) {
				m.t.Fatal("the result mixes two versions of a map output")
			}
		}
		succeeded++
	}
	return succeeded
}

func TestRandomGraphsSurviveRandomFaults(t *testing.T) {
	for seed := range uint64(500) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &model{sim: newSim(t, Config{Speculate: true}), random: rand.New(rand.NewPCG(seed, 0))}
			m.cached, m.dead, m.work = map[graph.ID]bool{}, map[*simWorker]bool{}, m.attempt
			m.discarded = func(o MapOutput) {
				f := o.Handle.(*file)
				if f.discarded {
					t.Fatal("an output was discarded twice")
				}
				f.discarded = true
			}
			for i := range 3 {
				w := m.addWorker(i, 2)
				m.AfterFunc(time.Duration(m.random.IntN(60_000))*time.Millisecond, func() {
					m.dead[w] = true
					m.RemoveWorker(w.id, errors.New("killed"))
					m.addWorker(i+3, 2)
				})
			}
			nodes, shuffles := m.randomGraph(1 + m.random.IntN(5))
			counted, succeeded := Counters{}, 0
			for range 4 {
				succeeded += m.runJobs(nodes, counted)
			}
			for _, id := range shuffles {
				m.Forget(id)
			}
			for _, f := range m.files {
				if !f.discarded {
					t.Fatal("an output leaked")
				}
			}
			if succeeded == 0 || m.count(StageStarted) != m.count(StageFinished) {
				t.Fatalf("%d jobs succeeded; %d stages started and %d finished", succeeded, m.count(StageStarted), m.count(StageFinished))
			}
		})
	}
}
