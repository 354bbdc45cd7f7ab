package meter

import (
	"context"
	"io"
	"sync/atomic"
)

// A Task measures one attempt. Its [Traffic] may be read while the attempt runs.
type Task struct {
	read, shuffleRead, shuffleWritten, written atomic.Int64

	keys    *keySample // nil unless keys are counted
	process Process
}

// Traffic is the bytes that tasks have moved. Files count as they are stored,
// and the records of a shuffle before they are compressed.
type Traffic struct {
	Read           int64 `json:"read"`
	ShuffleRead    int64 `json:"shuffle_read"`
	ShuffleWritten int64 `json:"shuffle_written"`
	Written        int64 `json:"written"`
}

// Add adds more to t.
func (t *Traffic) Add(more Traffic) {
	t.Read += more.Read
	t.ShuffleRead += more.ShuffleRead
	t.ShuffleWritten += more.ShuffleWritten
	t.Written += more.Written
}

// Process is the state of the process in which an attempt has ended.
type Process struct {
	Spilled    int64 // bytes, since it started
	PeakMemory int64 // told only by workers
}

// Usage is all that is known of an attempt that has ended. It is plain data.
type Usage struct {
	Traffic Traffic
	Process Process
	Keys    []Key // the heaviest
}

type taskKey struct{}

// NewTask returns a meter for one attempt.
func NewTask(countsKeys bool) *Task {
	t := new(Task)
	if countsKeys {
		t.keys = new(keySample)
	}
	return t
}

// WithTask returns a context whose work t measures.
func WithTask(ctx context.Context, t *Task) context.Context {
	return context.WithValue(ctx, taskKey{}, t)
}

// From returns the meter of the attempt that ctx belongs to, or nil.
func From(ctx context.Context) *Task {
	t, _ := ctx.Value(taskKey{}).(*Task)
	return t
}

// Add counts bytes that the attempt has moved.
func (t *Task) Add(more Traffic) {
	if t != nil {
		t.read.Add(more.Read)
		t.shuffleRead.Add(more.ShuffleRead)
		t.shuffleWritten.Add(more.ShuffleWritten)
		t.written.Add(more.Written)
	}
}

// Traffic returns the bytes moved so far.
func (t *Task) Traffic() Traffic {
	if t == nil {
		return Traffic{}
	}
	return Traffic{t.read.Load(), t.shuffleRead.Load(), t.shuffleWritten.Load(), t.written.Load()}
}

// Reading returns a function to call once a byte range has been read to its end.
// The range then counts as its length, though a format may read more, to finish a
// record, or less, to skip columns.
func (t *Task) Reading(length int64) (finished func()) {
	before := t.Traffic().Read
	return func() { t.Add(Traffic{Read: before + length - t.Traffic().Read}) }
}

// Writing returns a writer that counts what it passes on to an output's file.
func (t *Task) Writing(w io.Writer) io.Writer {
	if t == nil {
		return w
	}
	return countingWriter{w, t}
}

type countingWriter struct {
	to   io.Writer
	task *Task
}

func (w countingWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	w.task.written.Add(int64(n))
	return n, err
}

// SetSpilled notes, as the attempt ends, how much its process has spilled.
func (t *Task) SetSpilled(bytes int64) {
	if t != nil {
		t.process.Spilled = bytes
	}
}

// Usage sums up an attempt that has ended.
func (t *Task) Usage() Usage {
	if t == nil {
		return Usage{}
	}
	u := Usage{Traffic: t.Traffic(), Process: t.process}
	if t.keys != nil {
		u.Keys = t.keys.heaviest()
	}
	return u
}

// Adopt takes over what a worker has measured of the attempt so far. Only the
// last usage may have keys.
func (t *Task) Adopt(u Usage) {
	if t == nil {
		return
	}
	t.read.Store(u.Traffic.Read)
	t.shuffleRead.Store(u.Traffic.ShuffleRead)
	t.shuffleWritten.Store(u.Traffic.ShuffleWritten)
	t.written.Store(u.Traffic.Written)
	if t.process = u.Process; t.keys != nil {
		t.keys.AddAll(u.Keys)
	}
}
