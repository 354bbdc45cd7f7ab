package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A result is how one program did on one workload.
type result struct {
	workload string
	program
	argv []string

	times, cpuTimes []time.Duration
	wholeTimes      []time.Duration // with the start-up that a program's own clock leaves out
	peakMemory      int64           // of the largest process, in any round
	digests         []digest
	err             error
}

// measure runs the programs of w in turns, so that a slow spell of the machine
// hits them alike.
func (b *bench) measure(ctx context.Context, w workload, input string) (results []*result, err error) {
	j, err := b.newJob(input)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(filepath.Dir(j.out))
	defer os.RemoveAll(j.temp)
	if w.store != nil {
		var remove func() error
		if j.in, remove, err = b.upload(ctx, input, w.store(b)); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, remove()) }()
	}
	if w.latency > 0 {
		endpoint, err := slowEndpoint(ctx, w.latency)
		if err != nil {
			return nil, err
		}
		j.env = append(j.env, endpoint)
	}
	for _, p := range withVariants(w.programs) {
		if p.ours || slices.Contains(b.peers, p.name) {
			r := &result{workload: w.name, program: p}
			r.argv, r.err = p.prepare(ctx, b, j)
			results = append(results, r)
		}
	}
	// Reading the input puts it in the page cache for whoever is first.
	if err := runIn(ctx, input, "bash", "-c", "find . -type f -exec cat {} + > /dev/null"); err != nil {
		return nil, err
	}
	for round := range b.rounds {
		for _, r := range results {
			if r.err != nil {
				continue
			}
			if r.err = b.runOnce(ctx, r, j, w); r.err == nil {
				log.Printf("%s, round %d: %s %.2f s", w.name, round+1, r.name, r.times[round].Seconds())
			}
		}
	}
	return results, ctx.Err()
}

func (b *bench) newJob(input string) (job, error) {
	temp, err := os.MkdirTemp(b.work, "spills-")
	if err != nil {
		return job{}, err
	}
	dir, err := os.MkdirTemp(b.output, "rddbatch-bench-")
	return job{in: input, out: dir + "/out", temp: temp, clock: dir + "/clock"}, err
}

func (b *bench) runOnce(ctx context.Context, r *result, j job, w workload) error {
	if err := errors.Join(emptyFolder(filepath.Dir(j.out)), emptyFolder(j.temp)); err != nil {
		return err
	}
	if r.inPlace {
		if err := os.CopyFS(j.out, os.DirFS(j.in)); err != nil {
			return err
		}
	}
	if r.needsFolder {
		if err := os.Mkdir(j.out, 0o777); err != nil {
			return err
		}
	}
	cmd := exec.CommandContext(ctx, r.argv[0], r.argv[1:]...)
	cmd.Env = b.environment(j)
	start := time.Now()
	if err := runQuietly(cmd); err != nil {
		return err
	}
	elapsed, cpu := time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	r.wholeTimes = append(r.wholeTimes, elapsed)
	if own, err := os.ReadFile(j.clock); err == nil {
		if elapsed, err = time.ParseDuration(string(own)); err != nil {
			return err
		}
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	if w.fetch != nil {
		if err := w.fetch(ctx, j); err != nil {
			return err
		}
	}
	d, err := b.digest(ctx, j, w)
	r.times, r.cpuTimes, r.digests = append(r.times, elapsed), append(r.cpuTimes, cpu), append(r.digests, d)
	r.peakMemory = max(r.peakMemory, peak)
	return err
}

// verify reports programs that failed, and outputs that differ from the first.
func verify(results []*result) error {
	var problems []error
	var first *result
	for _, r := range results {
		if r.err != nil {
			problems = append(problems, fmt.Errorf("%s: %s failed: %w", r.workload, r.name, r.err))
			continue
		}
		if first == nil {
			first = r
		}
		want := first.digests[0]
		if i := slices.IndexFunc(r.digests, func(d digest) bool { return d != want }); i >= 0 {
			r.err = fmt.Errorf("%s: the output of %s (%d lines) differs from that of %s (%d lines)",
				r.workload, r.name, r.digests[i].lines, first.name, want.lines)
			problems = append(problems, r.err)
		}
	}
	return errors.Join(problems...)
}
