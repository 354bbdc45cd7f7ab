package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/dirsync"
	"github.com/rddbatch/rddbatch/internal/hive"
	"github.com/rddbatch/rddbatch/sink/internal/lease"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

// A Hold is one run's hold on one output. It must be closed.
type Hold struct {
	Output
	lease *lease.Lease

	hasTurn bool
	work    string // set once files may be staged
	own     mover  // set once a plan may have been recorded
	marked  *plan  // set once the commit mark is known to be here

	// unsynced are the local folders whose changes matter only once a plan
	// relies on them.
	unsynced dirsync.Batch

	newParents []string // the folders above the output that were missing, innermost first

	published bool
	recovered []Recovery
}

// Acquire takes the output for a run, after settling the dead runs there. It
// returns with the turn, and with a Hold even if it fails. What the caller finds
// at the output holds only if [Hold.Confirm] succeeds too.
func Acquire(ctx context.Context, output Output, terms lease.Terms) (*Hold, error) {
	h := &Hold{Output: output}
	// First, so as not to make a table's folder while it is being swapped.
	if err := h.awaitTables(ctx, terms.Duration); err != nil {
		return h, err
	}
	h.newParents = h.missingParents(ctx)
	if err := h.enter(ctx, terms); err != nil {
		return h, err
	}
	if err := h.lease.Admit(ctx); err != nil {
		return h, h.Explain(ctx, err)
	}
	// Again, for a run on the table that looked before we were admitted.
	return h, h.awaitTables(ctx, terms.Duration)
}

// Confirm asks the store whether the run still has its lease, while look reads there.
func (h *Hold) Confirm(ctx context.Context, look func() error) error {
	return storeio.Both(func() error { return h.lease.Verify(ctx) }, look)
}

func (h *Hold) enter(ctx context.Context, terms lease.Terms) (err error) {
	if h.lease, err = lease.Open(h.unsynced.Gather(ctx), h.control(), h.URL(), terms); err != nil {
		return err
	}
	return h.TakeTurn(ctx)
}

// awaitTables fails if the output is a partition of a table that another run
// holds alone, and waits for any that is publishing to the table.
func (h *Hold) awaitTables(ctx context.Context, duration time.Duration) error {
	for _, table := range slices.Backward(hive.Ancestors(h.Path)) {
		if _, err := visit(ctx, h.At(table), duration, true); err != nil && !errors.Is(err, errUnseen) {
			return err
		}
	}
	return nil
}

// CheckFree fails if a living run holds the output at name, which lies within
// this one, and settles the dead runs there.
func (h *Hold) CheckFree(ctx context.Context, name string) error {
	_, err := visit(ctx, h.At(name), h.lease.Duration, false)
	return err
}

// Yield lets other shared runs start and publish.
func (h *Hold) Yield(ctx context.Context) error {
	if !h.lease.Shared {
		return nil
	}
	h.hasTurn = false
	return h.lease.Yield(ctx)
}

// TakeTurn waits until no other run can change the output, and settles those
// that have died.
func (h *Hold) TakeTurn(ctx context.Context) error {
	if h.hasTurn {
		return h.lease.Ensure(ctx)
	}
	others, err := h.lease.TakeTurn(ctx)
	if err != nil {
		return h.Explain(ctx, err)
	}
	h.hasTurn = true
	return h.recoverAll(ctx, others)
}

func (h *Hold) mover(run string) mover {
	if store, uploads := h.Store.(source.Uploader); uploads {
		return &uploader{h, store, run}
	}
	return &renamer{hold: h, store: h.Store.(source.Renamer), run: run}
}

// Close deletes what the run staged or replaced, and releases the output. What
// it cannot delete is left for the next run.
func (h *Hold) Close(ctx context.Context) error {
	if h.lease == nil {
		return nil
	}
	if !h.published {
		// If the store is why the run failed, its error should not wait on it again.
		soon, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		if _, err := h.lease.IsClaimed(soon, h.lease.Run); err != nil && soon.Err() != nil {
			h.lease.Abandon()
			return err
		}
	}
	if h.work == "" {
		return h.release(ctx)
	}
	err := h.tidy(ctx)
	if err == nil {
		return h.release(ctx)
	}
	h.lease.Abandon()
	if errors.Is(err, lease.ErrLost) {
		// Our files are no longer ours to delete, unless all others have left.
		_, err = visit(ctx, h.Output, h.lease.Duration, true)
	}
	return err
}

func (h *Hold) release(ctx context.Context) error {
	err := h.lease.Release(ctx)
	if err == nil && !h.published {
		h.removeIfUnused(ctx, h.newParents)
	}
	return err
}

func (h *Hold) tidy(ctx context.Context) error {
	if err := h.TakeTurn(ctx); err != nil {
		return err
	}
	var others []*lease.Run
	err := h.Confirm(ctx, func() (err error) {
		if h.own != nil {
			return fmt.Errorf("%s: publishing is neither finished nor undone", h.URL())
		}
		others, err = h.lease.Runs(ctx, h.lease.Run)
		return err
	})
	if err != nil {
		return err
	}
	h.work = ""
	if err := h.mover(h.lease.Run).clear(ctx, h.isAlone(others)); err != nil {
		return err
	}
	return h.recoverAll(ctx, others)
}

// isAlone reports whether no living run, this one included, has staged files.
func (h *Hold) isAlone(others []*lease.Run) bool {
	return h.work == "" && !slices.ContainsFunc(others, (*lease.Run).Holds)
}
