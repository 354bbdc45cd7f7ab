package rdd

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/scheduler"
)

// A job runs one function on some partitions of a node, each of which gives an R.
type job[R any] struct {
	node       *node
	work       func(t *Task) (R, error)
	partitions []int // nil means all
	onDriver   bool  // whether it runs in this process even if there are workers

	// A worker finds the job by its request, which is about the subject, if that
	// is not the node. adopt makes an R of an output that a worker has exported.
	request request
	subject *node
	adopt   func(*exec.Exported) R
}

// on limits the job to the partitions from start up to end.
func (j job[R]) on(start, end int) job[R] {
	j.partitions = span(start, end)
	return j
}

// span returns the numbers from start up to end.
func span(start, end int) []int {
	numbers := make([]int, end-start)
	for i := range numbers {
		numbers[i] = start + i
	}
	return numbers
}

func (j job[R]) uncounted() job[R] {
	j.request.Incidental = true
	return j
}

// goal says what the job is for, in a report.
func (j job[R]) goal() string {
	switch {
	case j.node.write != nil:
		return "write"
	case j.request.Incidental:
		return "sample"
	}
	return "collect"
}

// Run implements [exec.Action].
func (j job[R]) Run(attempt *exec.Task) (any, error) {
	return runTask(j.node.session, attempt, func(t *Task) (R, error) {
		t.rehearsal = j.request.Incidental
		return j.work(t)
	})
}

// gather runs a job on a node that is ready, and returns the results in the
// order of the partitions.
func gather[R any](ctx context.Context, j job[R]) ([]R, error) {
	if j.partitions == nil {
		j = j.on(0, j.node.vertex.Partitions)
	}
	if len(j.partitions) == 0 {
		return nil, nil
	}
	results := make([]R, len(j.partitions))
	s := j.node.session
	s.jobs.Add(1)
	runner := s.scheduler
	if j.onDriver {
		runner = s.local
	}
	counters, err := runner.Run(ctx, scheduler.Job{
		Node: j.node.vertex, Partitions: j.partitions, Action: j, Goal: j.goal(),
		OnResult:  func(partition int, value any) { results[partition-j.partitions[0]], _ = value.(R) },
		OnRestart: func() bool { return true },
	})
	s.addCounters(counters)
	s.noteOutcome(err)
	return results, err
}

// act runs f as an action on a node, once the node is ready.
func act[R any](ctx context.Context, n *node, f func(ctx context.Context) (R, error)) (R, error) {
	return whileOpen(ctx, n.session, func(ctx context.Context) (result R, err error) {
		if n.session.cluster != nil && n.mistake == nil {
			err = n.defined()
		}
		if err == nil {
			err = n.ready(ctx)
		}
		if err != nil {
			return result, err
		}
		return f(ctx)
	})
}

// whileOpen runs f so that closing the session stops it, and waits for it.
func whileOpen[R any](ctx context.Context, s *Session, f func(ctx context.Context) (R, error)) (result R, err error) {
	ctx, end, err := s.begin(ctx)
	if err != nil {
		return result, err
	}
	defer end()
	return f(ctx)
}

// run runs a job as an action.
func run[R any](ctx context.Context, j job[R]) ([]R, error) {
	return act(ctx, j.node, func(ctx context.Context) ([]R, error) { return gather(ctx, j) })
}

// runTogether runs jobs side by side, until their results all stem from the same
// shuffle outputs. One that had finished would not restart by itself.
func runTogether[R any](ctx context.Context, jobs []job[R]) ([]R, error) {
	results, watches := make([][]R, len(jobs)), make([]func() bool, len(jobs))
	for {
		for i, j := range jobs {
			watches[i] = j.node.watch()
		}
		group, ctx := errgroup.WithContext(ctx)
		for i, j := range jobs {
			group.Go(func() (err error) {
				results[i], err = run(ctx, j)
				return err
			})
			jobs[i] = j.uncounted() // if it runs again
		}
		err := group.Wait()
		if err != nil || len(jobs) == 1 || !slices.ContainsFunc(watches, func(changed func() bool) bool { return changed() }) {
			return slices.Concat(results...), err
		}
	}
}

// forAction returns a node that stands for an action on d, so that the action's
// functions are blamed with its name and line.
func forAction(op string, d *node) *node { return newNode(d.session, op, d) }

func (s *Session) noteChange(shuffle graph.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = append(s.changes, shuffle)
}

// watch returns a function that reports whether a shuffle behind n has come out
// different since it was last asked. An action made of several jobs must not mix
// results from before and after: a record could be in both, or in neither.
func (n *node) watch() (changed func() bool) {
	seen := 0
	news := func() (shuffles []graph.ID) {
		n.session.mu.Lock()
		defer n.session.mu.Unlock()
		shuffles, seen = n.session.changes[seen:], len(n.session.changes)
		return shuffles
	}
	news()
	return func() bool {
		shuffles := news()
		isNews := func(d graph.Dependency) bool { return d.Shuffle != nil && slices.Contains(shuffles, d.Shuffle.ID) }
		return len(shuffles) > 0 &&
			slices.ContainsFunc(lineage([]*node{n}, nil), func(n *node) bool { return slices.ContainsFunc(n.vertex.Deps, isNews) })
	}
}
