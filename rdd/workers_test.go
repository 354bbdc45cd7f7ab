package rdd_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/rdd"
)

func withWorkers(t *testing.T) *rdd.Session {
	t.Helper()
	return sessionFor(t, rdd.Config{Workers: 2, Cores: 1, Memory: 64 << 20})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

// first reports whether no process has asked before with this path.
func first(path string) bool { return os.Mkdir(path, 0o700) == nil }

func shuffleFiles(s *rdd.Session) []string {
	return must(filepath.Glob(filepath.Join(s.Config().TempDir, "*", "*")))
}

// inTasks calls before ahead of each partition of d.
func inTasks[T any](d *rdd.Dataset[T], before func(*rdd.Task) error) *rdd.Dataset[T] {
	return rdd.MapPartitions(d, func(t *rdd.Task, records iter.Seq[T], yield func(T) bool) error {
		if err := before(t); err != nil {
			return err
		}
		records(yield)
		return nil
	})
}

var remainders = rdd.Define("remainders", func(s *rdd.Session, n int) (*rdd.Dataset[intPair], error) {
	return byRemainder(inTasks(generate(s, n, 5), func(t *rdd.Task) error {
		t.Count("computed", 1)
		return nil
	}), 3), nil
})

func TestEveryActionOnWorkers(t *testing.T) {
	ctx, s := t.Context(), withWorkers(t)
	local := must(remainders(sessionFor(t, rdd.Config{}), 1000))
	d, want := must(remainders(s, 1000)), collected(t, local)
	wantCount(t, d, 1000)
	wantEqual(t, "counter", s.Counters()["computed"], 5)
	wantEqual(t, "Collect", collected(t, d), want)
	wantEqual(t, "Take", must(rdd.Take(ctx, d, 300)), want[:300])
	wantEqual(t, "CountByKey", must(rdd.CountByKey(ctx, d)), map[int]int64{0: 334, 1: 333, 2: 333})
	wantEqual(t, "Top", must(rdd.Top(ctx, d, 1, func(a, b intPair) int { return a.Value - b.Value })), want[999:])
	wantEqual(t, "Aggregate", must(rdd.Aggregate(ctx, d, func() int { return 0 }, func(n int, p intPair) int { return n + p.Value }, plus)), 499500)
	var all []intPair
	for p, err := range rdd.All(ctx, d) {
		all = append(all, must(p, err))
	}
	wantEqual(t, "All", all, want)
	err := rdd.ForEachPartition(ctx, d, func(t *rdd.Task, records iter.Seq[intPair]) error {
		t.Count("seen", int64(len(slices.Collect(records))))
		return nil
	})
	wantEqual(t, "ForEachPartition", must(s.Counters()["seen"], err), 1000)
	out := filepath.Join(t.TempDir(), "out")
	wantCount(t, must(rdd.TextFile(local.Session(), out), rdd.SaveText(ctx, d, out)), 1000)
	eventually(t, "the relayed partitions to go", func() bool { return len(shuffleFiles(s)) <= 5 }) // CountByKey's may stay
}

type scattering struct {
	dir  string
	lose bool
}

// scattered groups numbers by random keys. The first task to reach partition 3 of
// the result deletes a map output if lose is set, and kills its worker.
var scattered = rdd.Define("scattered", func(s *rdd.Session, a scattering) (*rdd.Dataset[int], error) {
	keyed := rdd.KeyBy(generate(s, 5000, 4), func(int) int { return rand.Int() })
	return inTasks(rdd.Values(rdd.PartitionBy(keyed, rdd.HashPartitioner(6))), func(t *rdd.Task) error {
		if t.Partition() != 3 || !first(filepath.Join(a.dir, "killed")) {
			return nil
		}
		if a.lose {
			must(0, os.Remove(shuffleFiles(s)[0]))
		}
		return syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}), nil
})

func TestRandomKeysWithALostWorker(t *testing.T) {
	actions := map[string]func(*rdd.Dataset[int]) ([]int, error){
		"Collect": func(d *rdd.Dataset[int]) ([]int, error) { return rdd.Collect(t.Context(), d) },
		"Take":    func(d *rdd.Dataset[int]) ([]int, error) { return rdd.Take(t.Context(), d, 6000) },
	}
	for name, action := range actions {
		for _, lose := range []bool{false, true} {
			a := scattering{t.TempDir(), lose}
			got := must(action(must(scattered(withWorkers(t), a))))
			wantEqual(t, name, slices.Sorted(slices.Values(got)), upTo(5000))
			wantEqual(t, "a worker was spared", first(filepath.Join(a.dir, "killed")), false)
		}
	}
}

func TestAllRefusesToMixOldAndNew(t *testing.T) {
	s, dir := withWorkers(t), t.TempDir()
	first(filepath.Join(dir, "killed"))
	ctx := scheduler.WithControl(t.Context(), scheduler.Control{NoSpeculation: true}) // a copy's output would come and go
	var last error
	for _, last = range rdd.All(ctx, must(scattered(s, scattering{dir: dir}))) {
		if !first(filepath.Join(dir, "lost")) {
			continue
		}
		// Map outputs are the largest files: the relayed partitions have no keys.
		files := shuffleFiles(s)
		largest := slices.MaxFunc(files, func(a, b string) int { return int(must(os.Stat(a)).Size() - must(os.Stat(b)).Size()) })
		must(0, os.Remove(largest))
	}
	wantErrorWith(t, last, "cannot be taken back")
}

var errPicky = errors.New("picky")

var faulty = rdd.Define("faulty", func(s *rdd.Session, fault string) (*rdd.Dataset[int], error) {
	d := generate(s, 10, 2)
	onWorker := fault != strconv.Itoa(os.Getpid())
	switch fault {
	case "sentinel":
		return inTasks(d, func(*rdd.Task) error { return rdd.Permanent(fmt.Errorf("too %w", errPicky)) }), nil
	case "missing":
		return inTasks(d, func(*rdd.Task) error { return os.Remove("/no/such/file") }), nil
	case "crash":
		return inTasks(d, func(*rdd.Task) error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) }), nil
	}
	if onWorker {
		d = rdd.Distinct(d)
	}
	return d, nil
})

func TestErrorsFromWorkers(t *testing.T) {
	s := withWorkers(t)
	failure := func(fault string) error { return countError(t, must(faulty(s, fault))) }
	err := failure("sentinel")
	wantErrorWith(t, err, "failed: MapPartitions at workers_test.go", "too picky")
	wantEqual(t, "matches", []bool{errors.Is(err, errPicky), errors.Is(err, fs.ErrNotExist)}, []bool{true, false})
	wantEqual(t, "matches ErrNotExist", errors.Is(failure("missing"), fs.ErrNotExist), true)
	wantErrorWith(t, failure("crash"), "may be what kills them")
	wantErrorWith(t, failure(strconv.Itoa(os.Getpid())), "the same graph", `"faulty"`)
	outside := rdd.Keys(must(remainders(s, 10)))
	wantErrorWith(t, countError(t, outside), "Keys at workers_test.go", "outside rdd.Define")
}

var takesFunction = rdd.Define("takes a function", func(*rdd.Session, struct{ F func() }) (int, error) { return 0, nil })

func TestWhatCannotTravelIsRefusedLocally(t *testing.T) {
	_, err := takesFunction(sessionFor(t, rdd.Config{}), struct{ F func() }{})
	wantErrorWith(t, err, `the argument of "takes a function"`, ".F")
}

type round struct {
	fixed []*rdd.Dataset[intPair]
	sums  *rdd.Dataset[intPair]
	step  *rdd.Broadcast[map[int]int]
}

var nextRound = rdd.Define("next round", func(s *rdd.Session, r round) (*rdd.Dataset[intPair], error) {
	if r.sums == nil {
		return rdd.ReduceByKey(must(remainders(s, 3)), plus), nil
	}
	steps := rdd.MapToPair(r.fixed[0], func(p intPair) (int, int) { return p.Key, r.step.Value()[p.Key] })
	return rdd.ReduceByKey(rdd.Union(r.sums, steps), plus, rdd.Partitions(2)), nil
})

func TestIterationKeepsCachesAndFreesTheRest(t *testing.T) {
	s, dir := sessionFor(t, rdd.Config{Workers: 1, Memory: 64 << 20}), filepath.Join(t.TempDir(), "sums")
	r := round{fixed: []*rdd.Dataset[intPair]{rdd.Cache(must(remainders(s, 300)))}, step: rdd.NewBroadcast(s, map[int]int{0: 1, 1: 2, 2: 3})}
	r.sums = must(nextRound(s, r))
	for range 4 {
		r.sums = must(rdd.Checkpoint(t.Context(), must(nextRound(s, r)), dir))
	}
	got := collected(t, r.sums)
	slices.SortFunc(got, func(a, b intPair) int { return a.Key - b.Key })
	wantEqual(t, "sums", got, []intPair{{Key: 0, Value: 400}, {Key: 1, Value: 801}, {Key: 2, Value: 1202}})
	wantEqual(t, "partitions computed", s.Counters()["computed"], 10)
	eventually(t, "the shuffles to go", func() bool { runtime.GC(); return len(shuffleFiles(s)) == 0 })
	runtime.KeepAlive(r)
}

// endless leaves a map output, and then a file named after each waiting worker.
var endless = rdd.Define("endless", func(s *rdd.Session, dir string) (*rdd.Dataset[int], error) {
	return inTasks(rdd.Repartition(generate(s, 100, 2), 2), func(t *rdd.Task) error {
		first(filepath.Join(dir, strconv.Itoa(os.Getpid())))
		<-t.Done()
		return t.Err()
	}), nil
})

func waitingWorkers(t *testing.T, dir string) (alive func() bool) {
	t.Helper()
	eventually(t, "two workers", func() bool { return len(must(os.ReadDir(dir))) == 2 })
	return func() bool {
		return slices.ContainsFunc(must(os.ReadDir(dir)), func(e fs.DirEntry) bool {
			state, err := exec.Command("ps", "-o", "stat=", "-p", e.Name()).Output()
			return err == nil && state[0] != 'Z'
		})
	}
}

func TestCancellingLeavesNothingOfWorkers(t *testing.T) {
	goroutines, dir, temp := runtime.NumGoroutine(), t.TempDir(), t.TempDir()
	s := must(rdd.NewSession(rdd.Config{Workers: 2, Cores: 1, TempDir: temp}))
	ctx, cancel := context.WithCancel(t.Context())
	failure := make(chan error)
	go func() {
		_, err := rdd.Count(ctx, must(endless(s, dir)))
		failure <- err
	}()
	alive := waitingWorkers(t, dir)
	wantEqual(t, "workers alive", alive(), true)
	cancel()
	wantEqual(t, "cancelled", errors.Is(<-failure, context.Canceled), true)
	wantEqual(t, "workers alive", must(alive, s.Close())(), false)
	wantEqual(t, "files", len(must(os.ReadDir(temp))), 0)
	eventually(t, "the goroutines to end", func() bool { return runtime.NumGoroutine() <= goroutines })
}

func driveForever(dir string) {
	s := must(rdd.NewSession(rdd.Config{Workers: 2, Cores: 1}))
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	must(rdd.Count(ctx, must(endless(s, dir))))
}

func TestWorkersDieWithTheDriver(t *testing.T) {
	if dir := os.Getenv("TEST_DRIVER_IN"); dir != "" {
		driveForever(dir)
	}
	dir, temp := t.TempDir(), t.TempDir()
	driver := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run", t.Name())
	driver.Env = append(os.Environ(), "TEST_DRIVER_IN="+dir, "TMPDIR="+temp)
	must(0, driver.Start())
	alive := waitingWorkers(t, dir)
	nextRun := func() int {
		must(0, must(rdd.NewSession(rdd.Config{Workers: 1, TempDir: temp})).Close())
		return len(must(os.ReadDir(temp)))
	}
	wantEqual(t, "folders of a live driver", nextRun(), 1)
	must(0, driver.Process.Kill())
	wantErrorWith(t, driver.Wait(), "killed")
	eventually(t, "the workers to exit", func() bool { return !alive() })
	wantEqual(t, "folders of a dead driver", nextRun(), 0)
}
