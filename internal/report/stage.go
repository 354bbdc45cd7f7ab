package report

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/scheduler"
)

const (
	keysShown = 10

	// valuesKept is the most tasks of which the median is exact.
	valuesKept = 1024
)

var localityNames = [...]string{
	scheduler.ProcessLocal: "cached", scheduler.NodeLocal: "node_local", scheduler.RackLocal: "rack_local",
	scheduler.Any: "remote", scheduler.NoPref: "no_preference",
}

// A stage is a [Stage] that is still being recorded.
type stage struct {
	Stage
	parents         []*stage
	inputBytes      int64
	started, latest time.Time
	failing         map[int]bool // the partitions whose last attempt failed
	running         map[int64]attempt

	seconds, bytes distribution
	keys           meter.Tally
}

// An attempt is one that is running.
type attempt struct {
	meter *meter.Task
	lane  *lane
}

func newStage(id int, day string, e scheduler.Event) *stage {
	name := strings.ReplaceAll(strings.Join(e.Outline.Sources, " + "), "FromSource", "source") + " > " + e.Outline.Goal
	return &stage{
		Stage:      Stage{ID: id, Day: day, Name: name, Tasks: e.Tasks, Work: Work{Locality: map[string]int64{}}},
		inputBytes: e.Outline.InputBytes, started: e.Time, failing: map[int]bool{}, running: map[int64]attempt{},
	}
}

func (st *stage) begin(e scheduler.Event, l *lane) {
	st.running[e.Task] = attempt{e.Meter, l}
	st.Attempts++
	st.Locality[localityNames[e.Locality]]++
	if e.Speculative {
		st.Speculative++
	} else if e.Attempt > 0 {
		st.Retries++
	}
}

// end returns the lane that the attempt had.
func (st *stage) end(e scheduler.Event, usage meter.Usage) *lane {
	l := st.running[e.Task].lane
	delete(st.running, e.Task)
	switch e.Kind {
	case scheduler.TaskFailed:
		st.FailedAttempts++
		st.failing[e.Partition] = true
	case scheduler.TaskFinished:
		delete(st.failing, e.Partition)
		traffic := st.own(usage.Traffic)
		st.Bytes.Add(traffic)
		st.seconds.add(e.Time.Sub(e.Started).Seconds(), e.Partition)
		st.bytes.add(float64(traffic.Read+traffic.ShuffleRead), e.Partition)
		st.keys.AddAll(usage.Keys)
	}
	return l
}

// own leaves out what a task that reads no shuffle has sorted for itself.
func (st *stage) own(t meter.Traffic) meter.Traffic {
	if len(st.parents) == 0 {
		t.ShuffleRead = 0
	}
	return t
}

// advance returns the bytes that the stage has taken in, those of its running
// tasks too, and which part of its work is done.
func (st *stage) advance() (bytes int64, fraction float64) {
	traffic := st.Bytes
	for _, a := range st.running {
		traffic.Add(st.own(a.meter.Traffic()))
	}
	done, total := traffic.Read, st.inputBytes
	if total == 0 {
		done = traffic.ShuffleRead
		for _, parent := range st.parents {
			total += parent.Bytes.ShuffleWritten
		}
	}
	fraction = float64(st.Done) / float64(st.Tasks)
	if total > 0 && done > 0 && done <= total && st.Done < st.Tasks {
		fraction = float64(done) / float64(total)
	}
	if bytes = traffic.Read + traffic.ShuffleRead; bytes == 0 {
		bytes = traffic.Written // it makes its records itself
	}
	return bytes, fraction
}

// trim keeps only what a report needs, so that a long backfill stays small.
func (st *stage) trim() {
	heaviest := st.keys.Heaviest(keysShown)
	st.keys = meter.Tally{}
	st.keys.AddAll(heaviest)
	st.seconds.trim()
	st.bytes.trim()
}

// snapshot returns a copy, with its times counted from origin.
func (st *stage) snapshot(origin time.Time) Stage {
	s := st.Stage
	s.Locality, s.Parents = maps.Clone(s.Locality), []int{}
	for _, parent := range st.parents {
		s.Parents = append(s.Parents, parent.ID)
	}
	switch {
	case st.Done == st.Tasks:
		s.Status = Succeeded
	case len(st.failing) > 0:
		s.Status = Failed
	default:
		s.Status = Stopped
	}
	s.Start, s.Seconds = seconds(st.started.Sub(origin)), seconds(st.latest.Sub(st.started))
	s.TaskSeconds, s.TaskBytes = st.seconds.spread(), st.bytes.spread()
	s.HeavyKeys = slices.DeleteFunc(st.keys.Heaviest(keysShown), func(k meter.Key) bool { return k.Records < 2 })
	return s
}

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

// A distribution keeps the greatest of some values, and an even sample of them.
type distribution struct {
	greatest Spread
	sample   []float64
	seen     int
}

func (d *distribution) add(value float64, partition int) {
	if d.seen++; d.seen == 1 || value > d.greatest.Max {
		d.greatest = Spread{Max: value, MaxPartition: partition}
	}
	if len(d.sample) < valuesKept {
		d.sample = append(d.sample, value)
	} else if i := rand.N(d.seen); i < valuesKept {
		d.sample[i] = value
	}
}

func (d *distribution) trim() { d.sample = []float64{d.spread().Median} }

// spread takes the lower of two middle values, so that of two tasks the greater
// is compared with the other.
func (d *distribution) spread() Spread {
	s := d.greatest
	if slices.Sort(d.sample); len(d.sample) > 0 {
		s.Median = d.sample[(len(d.sample)-1)/2]
	}
	return s
}
