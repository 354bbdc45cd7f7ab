// Package meter is how the engine's lower layers tell a report what they do.
//
// A [Job] and each of its [Task] attempts travel in a context. Where nobody is
// watching there is none, and every method of the nil meter does nothing.
package meter

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// A Job holds what the driver learns of a job outside its tasks. It is safe for
// concurrent use.
type Job struct {
	CountsKeys bool // whether its tasks look for heavy keys

	mu      sync.Mutex
	inputs  map[string]Input
	outputs map[string]Output
	badRows int64
}

// An Input is a path or a glob, and what it matched.
type Input struct {
	Path  string `json:"path"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
}

// An Output is a destination, and what became of it.
type Output struct {
	Path  string `json:"path"`
	Mode  string `json:"mode"`
	State string `json:"state"`
	Files int    `json:"files"`
}

// The states of an [Output].
const (
	Unpublished = "not_published"
	Published   = "published"
	AlreadyDone = "already_done"
)

// The counters of a session on YARN: the tasks whose input is stored on known
// hosts, and those of them that ran on such a host.
const (
	LocatedTasks   = "Tasks with located input"
	NodeLocalTasks = "Node-local tasks"
)

type jobKey struct{}

// WithJob returns a context whose work j measures.
func WithJob(ctx context.Context, j *Job) context.Context {
	return context.WithValue(ctx, jobKey{}, j)
}

// JobOf returns the meter of the job that ctx belongs to, or nil.
func JobOf(ctx context.Context) *Job {
	j, _ := ctx.Value(jobKey{}).(*Job)
	return j
}

// NewTask returns the meter for one attempt.
func (j *Job) NewTask() *Task {
	if j == nil {
		return nil
	}
	return NewTask(j.CountsKeys)
}

// SetInput notes the latest listing of an input.
func (j *Job) SetInput(in Input) { j.change(func() { put(&j.inputs, in.Path, in) }) }

// SetOutput notes the latest state of an output.
func (j *Job) SetOutput(out Output) { j.change(func() { put(&j.outputs, out.Path, out) }) }

// NoteBadRows notes that at least n rows could not be read or computed.
func (j *Job) NoteBadRows(n int64) { j.change(func() { j.badRows = max(j.badRows, n) }) }

func (j *Job) change(f func()) {
	if j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		f()
	}
}

// Facts returns what has been noted, in the order of the paths.
func (j *Job) Facts() (inputs []Input, outputs []Output, badRows int64) {
	j.change(func() { inputs, outputs, badRows = inOrder(j.inputs), inOrder(j.outputs), j.badRows })
	return inputs, outputs, badRows
}

func put[T any](m *map[string]T, path string, value T) {
	if *m == nil {
		*m = map[string]T{}
	}
	(*m)[path] = value
}

func inOrder[T any](m map[string]T) (values []T) {
	for _, path := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[path])
	}
	return values
}
