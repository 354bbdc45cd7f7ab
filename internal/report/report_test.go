package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/scheduler"
)

const hostile = "<img src=x onerror=\"alert('1')\"></pre>\\\"} 9\nup 1\x1b[2J\u009b\u202e\xff%s"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A rig feeds a run events at times of the test's choosing.
type rig struct {
	*Run
	ctx      context.Context
	lastTask int64
}

func newRig(counters map[string]int64) *rig {
	ctx, run := NewRecorder().Begin(context.Background(), RunOptions{CountsKeys: true, Counters: func() map[string]int64 { return counters }})
	return &rig{Run: run, ctx: ctx}
}

func (r *rig) at(second float64) time.Time {
	return r.recorder.started.Add(time.Duration(second * float64(time.Second)))
}

// stageEvent describes a stage that reads files if it is the first, and else the one before.
func stageEvent(number int64, tasks int, inputBytes int64) scheduler.Event {
	outline := &scheduler.Outline{Sources: []string{"read"}, Goal: "group", InputBytes: inputBytes}
	if number > 1 {
		outline = &scheduler.Outline{Sources: []string{"group"}, Goal: "write", Reads: []graph.ID{graph.ID(number - 1)}}
	}
	return scheduler.Event{Stage: number, Shuffle: graph.ID(number), Tasks: tasks, Worker: "local", Locality: scheduler.NodeLocal, Outline: outline}
}

func (r *rig) start(e scheduler.Event, partition int, second float64, traffic meter.Traffic) scheduler.Event {
	r.lastTask++
	e.Kind, e.Task, e.Partition, e.Meter = scheduler.TaskStarted, r.lastTask, partition, r.facts.NewTask()
	e.Time, e.Started = r.at(second), r.at(second)
	r.observe(e)
	e.Meter.Add(traffic)
	return e
}

func (r *rig) end(e scheduler.Event, done int, second float64, err error) {
	if e.Kind, e.Done, e.Time, e.Err = scheduler.TaskFinished, done, r.at(second), err; err != nil {
		e.Kind = scheduler.TaskFailed
	}
	r.observe(e)
}

func TestSumsCountOnlyAttemptsThatSucceeded(t *testing.T) {
	r := newRig(map[string]int64{"rows": 3, "\x00note": 1})
	maps, reduces := stageEvent(1, 3, 1200), stageEvent(2, 2, 0)
	r.end(r.start(maps, 0, 0, meter.Traffic{Read: 100, ShuffleWritten: 10}), 1, 1, nil)
	r.end(r.start(maps, 1, 1, meter.Traffic{Read: 777}), 1, 2, errors.New("flaky"))
	r.end(r.start(maps, 2, 2, meter.Traffic{Read: 200, ShuffleWritten: 10}), 2, 4, nil)
	maps.Attempt = 1
	r.end(r.start(maps, 1, 4, meter.Traffic{Read: 900, ShuffleWritten: 10}), 3, 13, nil)
	r.end(r.start(reduces, 0, 13, meter.Traffic{ShuffleRead: 5}), 0, 14, errors.New("fatal"))

	got := r.recorder.Report("job", Ending{Status: Failed}, nil)
	first, second := got.Stages[0], got.Stages[1]
	if got.Bytes != (meter.Traffic{Read: 1200, ShuffleWritten: 30}) || got.Attempts != 5 || got.FailedAttempts != 2 || got.Retries != 1 || got.Locality["node_local"] != 5 {
		t.Errorf("work: %+v", got.Work)
	}
	if first.Status != Succeeded || first.Seconds != 13 || first.TaskSeconds != (Spread{2, 9, 1}) || first.TaskBytes != (Spread{200, 900, 1}) {
		t.Errorf("first stage: %+v", first)
	}
	if second.Status != Failed || !slices.Equal(second.Parents, []int{1}) || second.Name != "group > write" {
		t.Errorf("second stage: %+v", second)
	}
	if fmt.Sprint(got.Counters, got.Failures) != "map[rows:3] [{1 1 1 local flaky} {2 0 1 local fatal}]" {
		t.Errorf("counters and failures: %v %v", got.Counters, got.Failures)
	}
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestManyTasksTakeLittleRoom(t *testing.T) {
	const tasks = 100_000
	before, r := heapInUse(), newRig(nil)
	for i := range tasks {
		e := stageEvent(1, tasks, 0)
		e.Worker = scheduler.WorkerID(fmt.Sprint(i % 50))
		e = r.start(e, i, float64(i), meter.Traffic{Read: 1})
		e.Meter.SeeKeys(2, func(dst []byte, record int) []byte { return fmt.Append(dst, "key ", i*record) })
		r.end(e, i+1, float64(i+1), map[bool]error{true: errors.New("flaky")}[i%10 == 9])
	}
	if grown := heapInUse() - before; grown > 2<<20 {
		t.Errorf("the recorder holds %d bytes", grown)
	}
	got, drawn := r.recorder.Report("job", Ending{}, nil), 0
	for _, l := range got.lanes {
		for _, s := range l.spans {
			drawn += s.attempts
		}
	}
	if size := len(got.html()); drawn != tasks || size > 1<<20 || len(got.Failures) != mostFailures {
		t.Errorf("%d attempts in a page of %d bytes, and %d failures", drawn, size, len(got.Failures))
	}
	if keys := got.Stages[0].HeavyKeys; len(keys) != 1 || keys[0] != (meter.Key{Key: "key 0", Records: 90_001}) {
		t.Errorf("keys: %v", keys)
	}
}

// reportWith returns a report that has text wherever text can come from outside.
func reportWith(text string, secrets Secrets) *Report {
	r := newRig(map[string]int64{text: 1})
	r.day = "2026-03-01"
	meter.JobOf(r.ctx).SetInput(meter.Input{Path: text})
	meter.JobOf(r.ctx).SetOutput(meter.Output{Path: text})
	r.end(r.start(stageEvent(1, 1, 0), 0, 0, meter.Traffic{}), 0, 0, errors.New(text))
	e := r.start(stageEvent(1, 1, 0), 0, 0, meter.Traffic{})
	e.Meter.SeeKeys(2, func(dst []byte, _ int) []byte { return append(dst, text...) })
	r.end(e, 1, 0, nil)
	ending := Ending{Failed, 1, text}
	r.End(ending)
	return r.recorder.Report("job", ending, secrets)
}

func FuzzTextStaysText(f *testing.F) {
	f.Add(hostile)
	f.Add(`\`)
	tags := regexp.MustCompile(`<[^>]*`)
	shape := func(r *Report) int { return len(tags.FindAll(r.html(), -1)) }
	const label = `"([^"\\\n]|\\[\\"])*"`
	series := regexp.MustCompile(`^(# .*|rddbatch_\w+\{name=` + label + `(,counter=` + label + `)?\} [\d.]+)\n$`)
	plain := shape(reportWith("plain", nil))
	f.Fuzz(func(t *testing.T, text string) {
		text = "x" + text // neither empty nor a private counter
		r := reportWith(text, nil)
		metrics := string(r.metrics(text, 12.5))
		for _, file := range []string{string(r.html()), string(r.json()), metrics} {
			if Printable(file) != file {
				t.Errorf("a terminal would act on %q", file)
			}
		}
		if got := shape(r); got != plain {
			t.Errorf("the page has %d tags, not %d", got, plain)
		}
		var decoded Report
		if check(t, json.Unmarshal(r.json(), &decoded)); decoded.Error != r.Error {
			t.Errorf("the error became %q", decoded.Error)
		}
		for line := range strings.Lines(metrics) {
			if !series.MatchString(line) {
				t.Errorf("not a series: %q", line)
			}
		}
		if got := lastSuccessIn(metrics); got != 12.5 {
			t.Errorf("the last success became %v", got)
		}
	})
}

func TestSecretsAreBlottedOut(t *testing.T) {
	secrets := SecretsAmong([]string{
		"AWS_SECRET_ACCESS_KEY=hush/1", "AWS_SESSION_TOKEN=hush/1+more", "-Dfs.s3a.bucket.b.access.key= hush<3 ", "PGPASSWORD=hush=4",
		"AWS_SHARED_CREDENTIALS_FILE=/etc/aws", "dfs.block.access.token.enable=true", "HOME=/home/me", "lake/token=kept", "TOKEN=1",
	})
	r := reportWith("hush/1+more hush/1 hush<3 hush=4 s3a://hush:hush/5@b/k https://me:hush@h hdfs://nn:1/a@b /etc/aws true /home/me kept 1", secrets)
	if want := "[secret] [secret] [secret] [secret] s3a://[secret]@b/k https://[secret]@h hdfs://nn:1/a@b /etc/aws true /home/me kept 1"; r.Error != want {
		t.Errorf("got %s", r.Error)
	}
	if all := string(slices.Concat(r.json(), r.html(), r.metrics("job", 0))); strings.Contains(all, "hush") {
		t.Errorf("a secret is in %s", all)
	}
}

func TestLastSuccessOutlivesFailures(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.prom")
	for _, step := range []struct {
		status      Status
		ended, want int64
	}{{Failed, 10, 0}, {Succeeded, 20, 20}, {Failed, 30, 20}, {Interrupted, 40, 20}, {Succeeded, 50, 50}} {
		r := &Report{Ending: Ending{Status: step.status}, Started: time.Unix(step.ended-2, 0), Seconds: 2}
		check(t, r.WriteMetrics(path))
		text, err := os.ReadFile(path)
		check(t, err)
		if want := fmt.Sprintf("\n%s{name=\"job\"} %d\n", lastSuccess, step.want); !strings.Contains(string(text), want) {
			t.Errorf("after %+v: %s", step, text)
		}
	}
}

func TestReplacingKeepsLinksModesAndOpenReaders(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, errors.Join(os.WriteFile("real", []byte("old"), 0o600), os.Symlink("real", "link"), os.Link("real", "as a reader has it")))
	check(t, replaceFile("link", []byte("new")))
	now, _ := os.ReadFile("real")
	before, _ := os.ReadFile("as a reader has it")
	info, err := os.Stat("real")
	check(t, err)
	if entries, _ := os.ReadDir("."); string(now) != "new" || string(before) != "old" || info.Mode() != 0o600 || len(entries) != 3 {
		t.Errorf("%q and %q, mode %v, files %v", now, before, info.Mode(), entries)
	}
}

func TestProgress(t *testing.T) {
	r := newRig(nil)
	r.end(r.start(stageEvent(1, 1, 8<<20), 0, 0, meter.Traffic{Read: 8 << 20, ShuffleWritten: 4 << 20}), 1, 2, nil)
	r.start(stageEvent(2, 2, 0), 0, 2, meter.Traffic{ShuffleRead: 1 << 20})
	const first, second = "1 read > group          100%       1/1 tasks     8 MB     4 MB/s  took 2.0 s",
		"2 group > write          25%       0/2 tasks     1 MB   256 KB/s  12s left"

	var screen strings.Builder
	columns, rows := 80, 24
	p := &Progress{run: r.Run, to: &screen, size: func() (int, int) { return columns, rows }}
	expect := func(show func(time.Time), want string) {
		t.Helper()
		screen.Reset()
		if show(r.at(6)); screen.String() != want {
			t.Errorf("got  %q\nwant %q", screen.String(), want)
		}
	}
	expect(p.draw, first+"\x1b[K\n"+second+"\x1b[K\n")
	columns, rows, p.color = 10, 2, true
	expect(p.draw, "\r\x1b[2A\x1b[36m2 group >\x1b[0m\x1b[K\n")
	expect(p.log, r.at(6).Format(time.RFC3339)+" stage 2 group > write: 25%, 0/2 tasks, 1 MB, 256 KB/s, 12s left\n")
}
