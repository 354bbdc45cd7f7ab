// Package report shows a job to those who run it: as progress while it runs,
// and afterwards as JSON, a web page or Prometheus metrics.
//
// A [Recorder] folds the scheduler's events, and what package meter hears from
// the layers below, into sums whose size does not follow the number of tasks.
// [Progress] reads those while they change. A [Report] is a copy of them from
// which the secrets have been taken, and is all that the three formats see.
package report

import (
	"time"

	"github.com/rddbatch/rddbatch/internal/report/meter"
)

// formatVersion changes when a field of the JSON changes its meaning or goes.
const formatVersion = 1

// A Status says how far a command, a day or a stage has come.
type Status string

// The statuses. Only a stage can be Stopped, by the failure of something else.
const (
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	Stopped     Status = "stopped"
)

// An Ending says how a command or a day has ended.
type Ending struct {
	Status   Status `json:"status"`
	ExitCode int    `json:"exit_code"`
	Error    string `json:"error,omitempty"`
}

// A Report describes one command. docs/running.md explains its fields.
type Report struct {
	Version int    `json:"version"`
	Command string `json:"command"`
	Ending
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`

	Inputs        []meter.Input  `json:"inputs"`
	InputsOmitted int            `json:"inputs_omitted,omitempty"`
	Outputs       []meter.Output `json:"outputs"`

	Work
	BadRows          int64 `json:"bad_rows"`
	Spilled          int64 `json:"spilled_bytes"`
	PeakMemory       int64 `json:"peak_memory_bytes"`
	WorkerPeakMemory int64 `json:"worker_peak_memory_bytes,omitempty"`

	Counters map[string]int64 `json:"counters"`
	Days     []Day            `json:"days,omitempty"`
	Stages   []Stage          `json:"stages"`
	Failures []Failure        `json:"failures"`

	lanes []lane
}

// Work sums up the attempts of a stage, or of all stages.
type Work struct {
	Bytes          meter.Traffic    `json:"bytes"` // of the attempts that succeeded
	Attempts       int64            `json:"attempts"`
	FailedAttempts int64            `json:"failed_attempts"`
	Retries        int64            `json:"retries"`
	Speculative    int64            `json:"speculative_attempts"`
	Locality       map[string]int64 `json:"locality"`
}

func (w *Work) add(more Work) {
	w.Bytes.Add(more.Bytes)
	w.Attempts += more.Attempts
	w.FailedAttempts += more.FailedAttempts
	w.Retries += more.Retries
	w.Speculative += more.Speculative
	for level, n := range more.Locality {
		w.Locality[level] += n
	}
}

// A Day is one run of a backfill.
type Day struct {
	Day string `json:"day"`
	Ending
	Seconds float64 `json:"seconds"`
	BadRows int64   `json:"bad_rows"`
}

// A Stage is the tasks between two shuffles.
type Stage struct {
	ID      int     `json:"id"`
	Day     string  `json:"day,omitempty"`
	Name    string  `json:"name"`
	Parents []int   `json:"parents"`
	Status  Status  `json:"status"`
	Start   float64 `json:"start_seconds"`
	Seconds float64 `json:"seconds"`
	Tasks   int     `json:"tasks"`
	Done    int     `json:"tasks_done"`
	Work

	TaskSeconds Spread      `json:"task_seconds"`
	TaskBytes   Spread      `json:"task_bytes"`
	HeavyKeys   []meter.Key `json:"heavy_keys,omitempty"`
}

// A Spread compares a stage's greatest task with its usual one.
type Spread struct {
	Median       float64 `json:"median"`
	Max          float64 `json:"max"`
	MaxPartition int     `json:"max_partition"`
}

// A Failure is an attempt that failed, whether or not a later one succeeded.
type Failure struct {
	Stage     int    `json:"stage"`
	Partition int    `json:"partition"`
	Attempt   int    `json:"attempt"`
	Worker    string `json:"worker"`
	Error     string `json:"error"`
}
