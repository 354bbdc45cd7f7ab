package sink

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/sink/internal/journal"
	"github.com/rddbatch/rddbatch/sink/internal/lease"
	"github.com/rddbatch/rddbatch/source"
)

// A Commit is one run's hold on its outputs. It ends with Publish or Abort, and
// is not safe for concurrent use.
type Commit struct {
	resolver source.Resolver
	targets  []*target // in the caller's order
	ordered  []*target // in the order in which all runs lock them, so none deadlock

	ctx    context.Context
	cancel context.CancelCauseFunc

	// cleanup outlasts an interruption by a few seconds.
	cleanup                context.Context
	interrupt, stopCleanup context.CancelFunc
	ended                  bool
}

// Begin takes the outputs for a new run, recovers what dead runs left there, and
// checks the modes. Call it before listing the inputs. Its error may match
// [ErrExists], [ErrHeld] or [ErrDone]. ctx covers the run.
func Begin(ctx context.Context, resolver source.Resolver, outputs ...Output) (*Commit, error) {
	c := &Commit{resolver: resolver}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	interrupted, interrupt := context.WithCancel(ctx)
	c.interrupt = interrupt
	c.cleanup, c.stopCleanup = journal.WithGrace(interrupted)
	for _, o := range outputs {
		c.note(o, meter.Unpublished, 0)
	}
	if err := c.begin(outputs); err != nil {
		c.Abort()
		return nil, err
	}
	return c, nil
}

func (c *Commit) begin(outputs []Output) error {
	duration, err := leaseDuration()
	if err != nil {
		return err
	}
	if err := c.locate(outputs); err != nil {
		return err
	}
	run := lease.NewRun()
	for _, t := range c.ordered {
		if err := t.take(c.ctx, lease.Terms{Run: run, Duration: duration, Shared: t.shared(), OnLoss: c.cancel}); err != nil {
			return err
		}
	}
	return c.checkNeeded()
}

func (c *Commit) locate(outputs []Output) error {
	for _, output := range outputs {
		if output.url == "" {
			return errors.New("an output was not made by NewOutput")
		}
		place, err := journal.Resolve(c.ctx, c.resolver, output.url)
		if err != nil {
			return err
		}
		for _, other := range c.targets {
			if a, b := place.URL()+"/", other.place.URL()+"/"; strings.HasPrefix(a, b) || strings.HasPrefix(b, a) {
				return retry.Permanent(fmt.Errorf("the outputs %s and %s overlap", other.url, output.url))
			}
		}
		c.targets = append(c.targets, &target{Output: output, place: place})
	}
	c.ordered = slices.SortedFunc(slices.Values(c.targets), func(a, b *target) int {
		return strings.Compare(a.place.URL(), b.place.URL())
	})
	return nil
}

func (c *Commit) checkNeeded() error {
	for _, t := range c.targets {
		if t.done != "" {
			c.note(t.Output, meter.AlreadyDone, 0)
		}
	}
	var reasons []string
	for _, t := range c.targets {
		if t.done == "" {
			return nil
		}
		reasons = append(reasons, t.url+" "+t.done)
	}
	if len(reasons) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrDone, strings.Join(reasons, "; "))
}

// Context returns the context for the run's tasks. It ends with that of Begin,
// with the commit, or, with a cause that matches [ErrHeld], when a lease is lost.
func (c *Commit) Context() context.Context { return c.ctx }

// Identify says which job this is, by bytes that cover the job, its parameters
// and its input files. An [Append] output to which that job has been applied is
// then skipped, and the others will record it. If nothing is left to write, the
// error matches [ErrDone]. Without this call an append is always applied.
func (c *Commit) Identify(ctx context.Context, identity []byte) error {
	for _, t := range c.ordered {
		if t.mode == Append {
			if err := t.identify(ctx, fmt.Sprintf("%s/v1-%x", appendRecords, sha256.Sum256(identity))); err != nil {
				return err
			}
		}
	}
	return c.checkNeeded()
}

// Skips reports whether output i already has its result, and needs no tasks.
func (c *Commit) Skips(i int) bool { return c.targets[i].done != "" }

// Stage returns where the tasks write output i, counted as given to Begin.
func (c *Commit) Stage(i int) Stage { return c.targets[i].stage }

// Supersede makes the files appended to output i take the place of the given
// files in it. Publish fails if one of those has changed. Other files stay, even
// if they arrive meanwhile, and the output gets a marker only if it had one.
func (c *Commit) Supersede(i int, files []source.File) error {
	return c.targets[i].supersede(files)
}

// Publish brings in the files of the receipts, which are one for each task of
// each output, and ends the commit. If it fails, or ctx ends, the outputs are
// left as they were, or the error says that recovery is needed.
func (c *Commit) Publish(ctx context.Context, receipts []Receipt) error {
	if c.ended {
		return fmt.Errorf("publish: %w", fs.ErrClosed)
	}
	defer c.Abort()
	defer context.AfterFunc(ctx, func() {
		c.cancel(context.Cause(ctx))
		c.interrupt()
	})()
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := c.distribute(receipts); err != nil {
		return retry.Permanent(err)
	}
	var holds []*journal.Hold
	var changes []journal.Change
	for _, t := range c.ordered {
		if t.done != "" {
			continue
		}
		change, err := t.change(c.ctx, c.resolver)
		if err != nil {
			return t.hold.Explain(c.cleanup, err)
		}
		holds, changes = append(holds, t.hold), append(changes, change)
	}
	if len(holds) == 0 {
		return nil
	}
	if err := journal.Publish(c.ctx, c.cleanup, holds, changes); err != nil {
		return err
	}
	for _, t := range c.targets {
		if t.done == "" {
			c.note(t.Output, meter.Published, len(t.files))
		}
	}
	return nil
}

// note tells the run's report, if it has one, what has become of an output.
func (c *Commit) note(o Output, state string, files int) {
	meter.JobOf(c.ctx).SetOutput(meter.Output{Path: o.url, Mode: o.mode.String(), State: state, Files: files})
}

func (c *Commit) distribute(receipts []Receipt) error {
	for _, receipt := range receipts {
		i := slices.IndexFunc(c.targets, func(t *target) bool { return t.stage.URL == receipt.URL && t.stage.Run == receipt.Run })
		if i < 0 || len(receipt.Paths) != len(receipt.Tickets) {
			return fmt.Errorf("the receipt of task %d is not from this run", receipt.Task)
		}
		if err := c.targets[i].accept(receipt); err != nil {
			return fmt.Errorf("output %s: %w", c.targets[i].url, err)
		}
	}
	return nil
}

// Abort discards what was staged and releases the outputs. What cannot be deleted
// now is left for the next run. After Publish it does nothing, so it may be deferred.
func (c *Commit) Abort() {
	if c.ended {
		return
	}
	c.ended = true
	c.cancel(nil)
	// Backward, as the first output made the folders above it that others share.
	for _, t := range slices.Backward(c.ordered) {
		if t.hold != nil {
			_ = t.hold.Close(c.cleanup)
		}
	}
	c.stopCleanup()
	c.interrupt()
}
