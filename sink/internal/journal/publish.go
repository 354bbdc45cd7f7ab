package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/sink/internal/lease"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
)

// grace is how long an interrupted run goes on to put its outputs in order.
const grace = 4 * time.Second

// WithGrace returns a context that ends a few seconds after ctx does.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { cancel(context.Cause(ctx)) })
	})
	return later, func() {
		stop()
		cancel(nil)
	}
}

// Publish makes each change to its output, all or none. The holds belong to one
// run and have the turn. Once stop ends no commit is begun; ctx should outlast
// it, to leave time for undoing or finishing.
func Publish(stop, ctx context.Context, holds []*Hold, changes []Change) error {
	failure := commit(stop, ctx, holds, changes)
	if failure != nil {
		failure = holds[0].Explain(ctx, failure)
	}
	// The first goes last, so that it need not pass the commit mark on.
	var unsettled error
	published := false
	for _, h := range slices.Backward(holds) {
		if h.own == nil {
			continue
		}
		committed, err := h.settleOwn(ctx)
		if published = committed; err != nil && !errors.Is(err, lease.ErrLost) {
			err = fmt.Errorf("%w; the next run, or `rddbatch recover %s`, will finish or undo this one", err, h.URL())
		}
		unsettled = cmp.Or(unsettled, err)
	}
	switch {
	case unsettled != nil && failure != nil && !errors.Is(failure, lease.ErrLost):
		return errors.Join(failure, unsettled)
	case published || failure == nil: // a commit mark may be written and its reply lost
		return unsettled
	}
	return failure
}

func commit(stop, ctx context.Context, holds []*Hold, changes []Change) error {
	plans, movers, err := prepare(stop, holds, changes)
	if err != nil {
		return err
	}
	for i, h := range holds {
		h.own = movers[i]
		if err := cmp.Or(context.Cause(stop), h.lease.Ensure(ctx)); err != nil {
			return err
		}
		if err := storeio.Put(ctx, h.Store, h.lease.File(h.lease.Run, planKind), plans[i]); err != nil {
			return err
		}
	}
	// Whoever ousts us from now on will find the plans.
	if err := storeio.Each(stop, holds, func(_ int, h *Hold) error { return h.lease.Verify(ctx) }); err != nil {
		return err
	}
	if err := storeio.Each(stop, holds, func(i int, h *Hold) error { return h.own.take(stop, ctx, plans[i]) }); err != nil {
		return err
	}
	first := holds[0]
	return first.lease.Do(ctx, func(ctx context.Context) error {
		committed, err := first.propose(ctx, first.lease.Run, true)
		if committed {
			first.marked = plans[0]
		} else if err == nil {
			return first.lost()
		}
		return err
	})
}

func prepare(ctx context.Context, holds []*Hold, changes []Change) ([]*plan, []mover, error) {
	urls := make([]Name, len(holds))
	plans, movers := make([]*plan, len(holds)), make([]mover, len(holds))
	for i, h := range holds {
		if err := h.checkNotes(ctx, changes[i].Scope); err != nil {
			return nil, nil, err
		}
		urls[i], movers[i] = Name(h.URL()), h.mover(h.lease.Run)
		p, err := movers[i].prepare(ctx, changes[i])
		if err != nil {
			return nil, nil, err
		}
		p.Outputs, p.Index, p.Scope = urls, i, changes[i].Scope
		if path.IsAbs(string(urls[0])) {
			p.Host = lease.Hostname()
		}
		plans[i] = p
	}
	return plans, movers, nil
}

func (h *Hold) settleOwn(ctx context.Context) (committed bool, err error) {
	// A mark means nothing if it was written after the run had been settled.
	if err := h.lease.Verify(ctx); err != nil {
		return false, err
	}
	p := h.marked
	if committed = p != nil; committed {
		err = h.conclude(ctx, h.lease.Run, h.own, p, committed)
	} else {
		p, committed, err = h.settle(ctx, h.lease.Run, h.own)
	}
	if err != nil {
		return false, h.Explain(ctx, err)
	}
	h.own, h.published = nil, committed
	if p == nil { // never recorded, or another run has settled it just now
		return false, h.lease.Verify(ctx)
	}
	return committed, nil
}

// Explain returns err, or the loss of the lease if that lies behind it.
func (h *Hold) Explain(ctx context.Context, err error) error { return h.explain(ctx, h.lease.Run, err) }
