package scheduler

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/retry"
)

func TestLargeClusterRunsLocallyAndOvertakesAStraggler(t *testing.T) {
	const workers, tasks = 1000, 100_000
	s, random := newSim(t, Config{Speculate: true}), rand.New(rand.NewPCG(1, 2))
	for i := range workers {
		s.addWorker(i, 2)
	}
	input := node(tasks)
	input.Locate = func(int) (l graph.Locations) {
		for range 3 {
			i := random.IntN(workers)
			l.Hosts, l.Racks = append(l.Hosts, fmt.Sprint("h", i)), append(l.Racks, fmt.Sprint("r", i/40))
		}
		return l
	}
	s.work = func(_ *simWorker, task Task) (time.Duration, Outcome) {
		if task.Partition == 777 && task.Attempt == 0 {
			return 10 * time.Hour, Outcome{}
		}
		return time.Duration(4000+random.IntN(4000)) * time.Millisecond, Outcome{Counters: Counters{"n": 1}}
	}
	jobs, took := s.run(Job{Node: node(tasks, narrow(input))})
	local := s.count(TaskFinished, NodeLocal)
	t.Logf("%d of %d node-local in %v of simulated time", local, tasks, took)
	if jobs[0].counters["n"] != tasks || local < tasks*95/100 || took > 6*time.Minute {
		t.Errorf("counters %v, error %v", jobs[0].counters, jobs[0].err)
	}
}

func TestAControlCanForbidCopies(t *testing.T) {
	for _, forbidden := range []bool{false, true} {
		s := newSim(t, Config{Speculate: true})
		s.control.NoSpeculation = forbidden
		s.addWorker(0, 1)
		s.addWorker(1, 1)
		s.work = func(_ *simWorker, task Task) (time.Duration, Outcome) {
			if task.Partition == 0 && task.Attempt == 0 {
				return time.Hour, Outcome{}
			}
			return time.Second, Outcome{}
		}
		if _, took := s.run(Job{Node: node(20)}); took >= time.Hour != forbidden {
			t.Errorf("with copies forbidden: %v, the job took %v", forbidden, took)
		}
	}
}

func TestWaitsOnlyForLiveHostsAndNotForLong(t *testing.T) {
	for host, want := range map[string]time.Duration{"elsewhere": 10 * time.Second, "h0": 13 * time.Second} {
		s := newSim(t, Config{})
		s.addWorker(0, 1)
		s.addWorker(1, 1)
		s.work = func(*simWorker, Task) (time.Duration, Outcome) { return 10 * time.Second, Outcome{} }
		input := node(2)
		input.Locate = func(int) graph.Locations { return graph.Locations{Hosts: []string{host}} }
		if _, took := s.run(Job{Node: input}); took != want {
			t.Errorf("input on %s took %v, want %v", host, took, want)
		}
	}
}

func TestDeepDiamondsRunOnceAndAreReused(t *testing.T) {
	s := newSim(t, Config{})
	s.addWorker(0, 4)
	n := node(1)
	n.Locate = func(int) graph.Locations { return graph.Locations{Hosts: []string{"h0"}} }
	for _, dep := range []func(*graph.Node) graph.Dependency{narrow, wide} {
		for range 2000 {
			n = node(1, dep(n), dep(n))
		}
	}
	_, took := s.run(Job{Node: n})
	s.run(Job{Node: n})
	if tasks := s.count(TaskStarted); tasks != 4002 || took != 2001*time.Second {
		t.Errorf("%d tasks in %v", tasks, took)
	}
}

func TestCacheStandsInForALostShuffle(t *testing.T) {
	s := newSim(t, Config{})
	s.addWorker(0, 1)
	dep := wide(node(3))
	n := node(2, dep)
	s.work = func(_ *simWorker, task Task) (time.Duration, Outcome) {
		return time.Second, Outcome{Cached: []CachedPartition{{task.Node.ID, task.Partition}}}
	}
	s.run(Job{Node: n})
	s.Forget(dep.Shuffle.ID)
	s.events = nil
	s.run(Job{Node: node(2, narrow(n))})
	if all, local := s.count(TaskStarted), s.count(TaskStarted, ProcessLocal); all != 2 || local != 2 {
		t.Errorf("%d tasks, %d process-local", all, local)
	}
}

func TestOnlyLostOutputsAreMadeAgain(t *testing.T) {
	for durable, want := range map[bool]int{true: 1, false: 3} {
		s := newSim(t, Config{})
		s.addWorker(0, 1)
		doomed := s.addWorker(1, 1)
		s.work = func(*simWorker, Task) (time.Duration, Outcome) {
			return time.Second, Outcome{Output: MapOutput{Digest: 1, Durable: durable}}
		}
		n := node(1, wide(node(4)))
		s.run(Job{Node: n})
		s.RemoveWorker(doomed.id, nil)
		s.events = nil
		if s.run(Job{Node: n}); s.count(TaskStarted) != want {
			t.Errorf("durable %v: %d tasks, want %d", durable, s.count(TaskStarted), want)
		}
	}
}

func TestJobsShareASlotInTurns(t *testing.T) {
	s, order := newSim(t, Config{}), ""
	s.addWorker(0, 1)
	s.work = func(_ *simWorker, task Task) (time.Duration, Outcome) {
		order += fmt.Sprint(task.Action, task.Partition)
		return time.Second, Outcome{}
	}
	if s.run(Job{Node: node(3), Action: "a"}, Job{Node: node(3), Action: "b"}); order != "a0b0a1b1a2b2" {
		t.Error(order)
	}
}

func TestFaultsEndTheJobWithAReason(t *testing.T) {
	dep, boom := wide(node(2)), errors.New("boom")
	lost := &FetchError{Shuffle: dep.Shuffle.ID, Err: boom}
	for _, c := range []struct {
		want   string
		err    error
		digest uint64
		kill   bool
	}{
		{want: "partition 1 of Op failed 4 times: boom", err: boom},
		{want: "partition 1 of Op failed: boom", err: retry.Permanent(boom)},
		{want: "was lost 8 times", err: lost, digest: 1},
		{want: "cannot be taken back", err: lost},
		{want: "5 workers were lost", digest: 1, kill: true},
	} {
		s := newSim(t, Config{})
		s.addWorker(0, 1)
		s.work = func(w *simWorker, task Task) (time.Duration, Outcome) {
			if task.Shuffle != nil || task.Partition == 0 {
				return time.Second, Outcome{Output: MapOutput{Digest: c.digest}}
			}
			if c.kill {
				s.RemoveWorker(w.id, boom)
				s.addWorker(0, 1)
			}
			return time.Second, Outcome{Err: c.err}
		}
		if jobs, _ := s.run(Job{Node: node(2, dep)}); !strings.Contains(fmt.Sprint(jobs[0].err), c.want) {
			t.Errorf("got %v, want %q", jobs[0].err, c.want)
		}
	}
}

func TestPreemptionIsNoFaultOfTheTask(t *testing.T) {
	s := newSim(t, Config{})
	s.addWorker(0, 1)
	s.work = func(w *simWorker, task Task) (time.Duration, Outcome) {
		if task.Attempt < 2*maxCrashes {
			s.RemoveWorker(w.id, fmt.Errorf("on its host, %w", ErrPreempted))
			s.addWorker(0, 1)
		}
		return time.Second, Outcome{}
	}
	if jobs, _ := s.run(Job{Node: node(1)}); jobs[0].err != nil {
		t.Error(jobs[0].err)
	}
}

// goroutines is an executor in real time. A task whose action is a func runs it.
type goroutines struct{ running atomic.Int64 }

func (g *goroutines) Launch(ctx context.Context, t Task, done func(Outcome)) {
	g.running.Add(1)
	go func() {
		if f, ok := t.Action.(func(context.Context)); ok {
			f(ctx)
		}
		g.running.Add(-1)
		done(Outcome{Counters: Counters{"n": 1}})
	}()
}

func (*goroutines) Discard(graph.ID, MapOutput) {}
func (*goroutines) Uncache(graph.ID)            {}

func TestCancelledRunWaitsForItsTasks(t *testing.T) {
	s, g := New(Config{}), &goroutines{}
	s.AddWorker(Worker{Slots: 4, Executor: g})
	ctx, cancel := context.WithCancel(t.Context())
	_, err := s.Run(ctx, Job{Node: node(9), Action: func(ctx context.Context) { cancel(); <-ctx.Done() }})
	if !errors.Is(err, context.Canceled) || g.running.Load() != 0 {
		t.Errorf("error %v, %d still running", err, g.running.Load())
	}
}

func TestConcurrentLoopsKeepNothing(t *testing.T) {
	s, shared := New(Config{Speculate: true}), wide(node(5))
	s.AddWorker(Worker{Slots: 4, Executor: &goroutines{}})
	var tasks atomic.Int64
	var loops sync.WaitGroup
	for range 4 {
		loops.Go(func() {
			for range 250 {
				dep := wide(node(2, shared))
				counters, err := s.Run(t.Context(), Job{Node: node(1, dep)})
				if err != nil {
					t.Error(err)
				}
				tasks.Add(counters["n"])
				s.Forget(dep.Shuffle.ID)
			}
		})
	}
	loops.Wait()
	idle, id, parent := make(chan struct{}), shared.Shuffle.ID, weak.Make(shared.Parent)
	s.post(func() { close(idle) })
	<-idle
	shared = graph.Dependency{}
	for i := 0; i < 100 && parent.Value() != nil; i++ {
		runtime.GC()
	}
	m := s.machine
	if tasks.Load() != 3005 || len(m.shuffles) != 1 || len(m.shuffles[id].readers) != 0 || parent.Value() != nil {
		t.Errorf("%d tasks, %d shuffles, node %v", tasks.Load(), len(m.shuffles), parent.Value())
	}
}

func TestTheHeaviestTasksStartFirst(t *testing.T) {
	for _, c := range []struct {
		seconds []int64
		want    string
		took    time.Duration
	}{
		{[]int64{1, 2, 1, 3, 7}, "[4 3 0 1 2]", 7 * time.Second},
		{[]int64{9, 10, 11, 10}, "[0 1 2 3]", 20 * time.Second}, // alike, and so in order
	} {
		files, reducers := node(len(c.seconds)), node(len(c.seconds), wide(node(2)))
		files.Sizes = c.seconds
		for _, last := range []*graph.Node{node(len(c.seconds), narrow(files)), reducers} {
			s, started := newSim(t, Config{}), []int{}
			s.addWorker(0, 2)
			s.work = func(_ *simWorker, task Task) (time.Duration, Outcome) {
				if task.Shuffle != nil {
					return 0, Outcome{Output: MapOutput{Sizes: c.seconds}}
				}
				started = append(started, task.Partition)
				return time.Duration(c.seconds[task.Partition]) * time.Second, Outcome{}
			}
			if _, took := s.run(Job{Node: last}); fmt.Sprint(started) != c.want || took != c.took {
				t.Errorf("sizes %v: started %v, and took %v", c.seconds, started, took)
			}
		}
	}
}
