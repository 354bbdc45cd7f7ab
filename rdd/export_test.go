package rdd

import (
	"context"

	"github.com/rddbatch/rddbatch/shuffle"
)

// MapOutputsOf returns the map outputs that a task is to read.
func MapOutputsOf(t *Task) (all []*shuffle.Output) {
	for id := range t.attempt.Inputs {
		outputs, _ := t.attempt.MapOutputs(id, 1)
		all = append(all, outputs...)
	}
	return all
}

// MemoryOf returns the bytes of its budget that a session uses, and the most it has.
func MemoryOf(s *Session) (now, peak int64) { return s.executor.Budget().Used() }

// SpilledBy returns the bytes that a session has written to its temporary folder.
func SpilledBy(s *Session) int64 { return s.executor.Disk().Spilled() }

// ForgetInit makes it as if Init had not been called, until restore is.
func ForgetInit() (restore func()) {
	initialized.Store(false)
	return func() { initialized.Store(true) }
}

// OnWorker reports whether a task runs in a worker process.
func OnWorker(t *Task) bool { return t.session.isWorker }

// Assume has the planner take d for so many bytes.
func Assume[T any](d *Dataset[T], bytes int64) *Dataset[T] {
	plan := d.plan.do
	d.plan.do = func(ctx context.Context) error {
		defer func() { d.bytes = bytes }()
		return plan(ctx)
	}
	return d
}
