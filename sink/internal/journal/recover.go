package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/rddbatch/rddbatch/sink/internal/lease"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
)

// A Recovery says what became of a dead run at one output.
type Recovery struct {
	URL, Run string

	// Begun says that the run had begun to publish, and Finished that it had
	// committed.
	Begun, Finished bool

	outputs []Name
}

// errUnseen reports a control folder that we may not even list.
var errUnseen = errors.New("cannot look for other runs")

// Recover settles the dead runs at output, and at the outputs that they were
// committing together with it.
func Recover(ctx context.Context, output Output, duration time.Duration) ([]Recovery, error) {
	all, err := visit(ctx, output, duration, true)
	visited := map[Name]bool{Name(output.URL()): true}
	for i := 0; i < len(all) && err == nil; i++ {
		for _, url := range all[i].outputs {
			if visited[url] {
				continue
			}
			visited[url] = true
			other, err := Resolve(ctx, output.resolver, string(url))
			if err != nil {
				return all, err
			}
			more, err := visit(ctx, other, duration, true)
			if all = append(all, more...); err != nil {
				return all, err
			}
		}
	}
	return all, err
}

// visit takes the turn at an output, if any run has been there, and leaves again.
func visit(ctx context.Context, output Output, duration time.Duration, shared bool) ([]Recovery, error) {
	if visited, err := storeio.Exists(ctx, output.Store, output.control().Path); errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w: %w", errUnseen, err)
	} else if !visited {
		return nil, err
	}
	h := &Hold{Output: output}
	err := h.enter(ctx, lease.Terms{Run: lease.NewRun(), Duration: duration, Shared: shared})
	cleanup, stop := WithGrace(ctx)
	defer stop()
	err = cmp.Or(err, h.Close(cleanup))
	return h.recovered, err
}

func (h *Hold) recoverAll(ctx context.Context, others []*lease.Run) error {
	var dead []*lease.Run
	for _, run := range others {
		if !run.Alive {
			dead = append(dead, run)
		}
	}
	// All are stopped and settled before any one's uploads are swept by name.
	for _, step := range []func(*lease.Run) error{
		func(run *lease.Run) error { return h.oust(ctx, run) },
		func(run *lease.Run) error { return h.settleDead(ctx, run) },
		func(run *lease.Run) error { return h.bury(ctx, run, h.isAlone(others)) },
	} {
		for _, run := range dead {
			if err := step(run); err != nil {
				return fmt.Errorf("%s: recovering from run %s: %w", h.URL(), run.ID, err)
			}
		}
	}
	return nil
}

func (h *Hold) oust(ctx context.Context, run *lease.Run) error {
	if run.Claim == nil {
		return nil
	}
	return h.lease.Do(ctx, func(ctx context.Context) error { return h.lease.Oust(ctx, run.ID) })
}

func (h *Hold) settleDead(ctx context.Context, run *lease.Run) error {
	if run.Claim == nil { // any plan was written after the run was settled
		return nil
	}
	p, committed, err := h.settle(ctx, run.ID, h.mover(run.ID))
	if err != nil {
		return err
	}
	recovery := Recovery{URL: h.URL(), Run: run.ID, Begun: p != nil, Finished: committed}
	if p != nil {
		recovery.outputs = p.Outputs
	}
	h.recovered = append(h.recovered, recovery)
	return nil
}

func (h *Hold) bury(ctx context.Context, run *lease.Run, alone bool) error {
	if err := h.lease.Ensure(ctx); err != nil {
		return err
	}
	if err := h.mover(run.ID).clear(ctx, alone); err != nil {
		return err
	}
	if run.Claim == nil {
		return h.lease.EraseLeftovers(ctx, run)
	}
	return h.lease.Erase(ctx, run.ID)
}

// settle finishes or undoes the plan of a run, if it has one, and deletes it.
func (h *Hold) settle(ctx context.Context, run string, steps mover) (p *plan, committed bool, err error) {
	if p, err = h.readPlan(ctx, run); p == nil {
		return nil, false, err
	}
	if committed, err = h.verdict(ctx, run, p); err != nil {
		return p, false, err
	}
	return p, committed, h.conclude(ctx, run, steps, p, committed)
}

// conclude is the part of settle that follows the verdict.
func (h *Hold) conclude(ctx context.Context, run string, steps mover, p *plan, committed bool) (err error) {
	if !committed {
		_ = h.tellOutputs(ctx, run, p, false) // on this host, they abort without it
		err = steps.undo(ctx, p)
	} else if err = steps.finish(ctx, p); err == nil {
		err = cmp.Or(h.tellOutputs(ctx, run, p, true), h.tellRuns(ctx, run, p))
	}
	if err != nil {
		return err
	}
	return h.lease.Do(ctx, func(ctx context.Context) error {
		return storeio.RemoveDurably(ctx, h.Store, h.lease.File(run, planKind))
	})
}

// verdict writes the abort mark unless the run has committed.
func (h *Hold) verdict(ctx context.Context, run string, p *plan) (committed bool, err error) {
	if p.Index > 0 {
		if own, err := storeio.Get[outcome](ctx, h.Store, h.lease.File(run, outcomeKind)); own != nil || err != nil {
			return own != nil && own.Committed, err
		}
		if committed, err = h.askFirst(ctx, run, p); err != nil {
			return false, err
		}
	}
	return h.decide(ctx, run, committed)
}

// askFirst settles the outcome at the output that holds the commit mark. If the
// run's claim there is gone, a commit has been passed on already, and a mark
// that is there now was written by a run that woke too late.
func (h *Hold) askFirst(ctx context.Context, run string, p *plan) (bool, error) {
	first, err := Resolve(ctx, h.resolver, string(p.Outputs[0]))
	if err != nil {
		return false, err
	}
	if claimed, err := first.control().IsClaimed(ctx, run); err != nil {
		return false, err
	} else if !claimed && p.Host != "" && p.Host != lease.Hostname() {
		return false, fmt.Errorf("its outcome is recorded beside %s on %s; run `rddbatch recover %s` there", first.URL(), p.Host, h.URL())
	} else if !claimed {
		return false, nil
	}
	if committed, err := first.decide(ctx, run, false); !committed {
		return false, err
	}
	return first.control().IsClaimed(ctx, run)
}

// tellOutputs copies the outcome, before it goes, to those that still need it.
func (h *Hold) tellOutputs(ctx context.Context, run string, p *plan, committed bool) error {
	if p.Index > 0 {
		return nil
	}
	return storeio.Each(ctx, p.Outputs[1:], func(_ int, url Name) error {
		other, err := Resolve(ctx, h.resolver, string(url))
		if err != nil {
			return err
		}
		if waiting, err := storeio.Exists(ctx, other.Store, other.control().File(run, planKind)); !waiting {
			return err
		}
		_, err = other.decide(ctx, run, committed)
		return err
	})
}
