package exec

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/secret"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/source"
)

// A Program is a worker's copy of the driver's graph. Its methods are called one
// at a time, in the order of the driver's messages.
type Program interface {
	Executor() *Executor
	Stores() source.Resolver

	// Action undoes [Portable.Describe]. The action's value must be bytes or a
	// [shuffle.Output].
	Action(ctx context.Context, description []byte) (Action, error)

	// Forget follows [Cluster.Forget].
	Forget(id graph.ID)
}

// lastWords is how long tasks have to clean up once the driver is gone.
const lastWords = 2 * time.Second

type worker struct {
	wire    *wire
	program Program
	folder  folder
	inputs  map[graph.ID][]*Exported

	running sync.WaitGroup
	cancels sync.Map // of attempt ID to context.CancelFunc
	meters  sync.Map // of attempt ID to *meter.Task
}

// Serve is a worker: it runs the tasks that a [Cluster] sends over stream until
// that ends, as it does when the driver dies. The process should then exit.
func Serve(stream io.ReadWriter, load func(setup []byte) (Program, error)) error {
	w := &worker{wire: newWire(stream), inputs: map[graph.ID][]*Exported{}}
	setup, err := receive[Setup](w.wire)
	if err != nil {
		return err
	}
	if w.program, err = load(setup.Program); err != nil {
		return send(w.wire, report{Err: flatten(err)})
	}
	w.folder = folder{w.program.Stores(), setup.Folder}

	ctx, stop := context.WithCancelCause(context.Background())
	w.running.Go(func() { stop(w.obey(ctx)) })
	for ctx.Err() == nil {
		if err := send(w.wire, report{Running: w.traffic()}); err != nil {
			stop(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(heartbeat):
		}
	}
	idle := make(chan struct{})
	go func() {
		w.running.Wait()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(lastWords):
	}
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// traffic returns how far each running attempt has come.
func (w *worker) traffic() map[int64]meter.Traffic {
	all := map[int64]meter.Traffic{}
	for id, m := range w.meters.Range {
		all[id.(int64)] = m.(*meter.Task).Traffic()
	}
	return all
}

func (w *worker) obey(ctx context.Context) error {
	for {
		o, err := receive[order](w.wire)
		switch {
		case err != nil:
			return err
		case o.Launch != nil:
			w.launch(ctx, o.Launch)
		case o.Cancel != 0:
			if cancel, ok := w.cancels.Load(o.Cancel); ok {
				cancel.(context.CancelFunc)()
			}
		case o.Uncache != 0:
			w.program.Executor().Uncache(o.Uncache)
		case o.Forget != 0:
			w.program.Forget(o.Forget)
		case len(o.Secrets) > 0:
			secret.Adopt(o.Secrets)
		default:
			delete(w.inputs, o.Drop)
		}
	}
}

func (w *worker) launch(ctx context.Context, l *launch) {
	for id, files := range l.Inputs {
		if files == nil {
			l.Inputs[id] = w.inputs[id]
		} else if len(files) > 0 {
			w.inputs[id] = files
		}
	}
	action, err := w.program.Action(ctx, l.Work)
	if err != nil {
		w.report(l.ID, scheduler.Outcome{Err: retry.Permanent(err)}, meter.Usage{})
		return
	}
	m := meter.NewTask(l.CountsKeys)
	ctx, cancel := context.WithCancel(meter.WithTask(ctx, m))
	w.cancels.Store(l.ID, cancel)
	w.meters.Store(l.ID, m)
	w.running.Add(1)
	task := scheduler.Task{ID: l.ID, Partition: l.Partition, Attempt: l.Attempt, Action: &sharing{action, w.folder, l.Inputs}}
	w.program.Executor().Launch(ctx, task, func(o scheduler.Outcome) {
		defer w.running.Done()
		w.cancels.Delete(l.ID)
		w.meters.Delete(l.ID)
		cancel()
		usage := m.Usage()
		usage.Process.PeakMemory = meter.PeakMemory()
		w.report(l.ID, o, usage)
	})
}

func (w *worker) report(id int64, o scheduler.Outcome, usage meter.Usage) {
	r := report{Task: id, Err: flatten(o.Err), Counters: o.Counters, Usage: usage, Cached: o.Cached, Evicted: o.Evicted, CacheCounters: o.CacheCounters}
	r.Output, _ = o.Value.(*Exported)
	r.Value, _ = o.Value.([]byte)
	if err := checkSize("the result of a task", r.Value); err != nil {
		r.Value, r.Err = nil, flatten(retry.Permanent(err))
	}
	_ = send(w.wire, r) // the next heartbeat fails too
}

// sharing is an action whose inputs and output are in the shared folder.
type sharing struct {
	action Action
	folder folder
	inputs map[graph.ID][]*Exported
}

func (s *sharing) Run(t *Task) (any, error) {
	t.shared = s
	value, err := s.action.Run(t)
	if output, ok := value.(*shuffle.Output); ok && err == nil {
		defer output.Free()
		return s.folder.export(t, output)
	}
	return value, err
}
