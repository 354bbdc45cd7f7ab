package journal

import (
	"context"
	"fmt"

	"github.com/rddbatch/rddbatch/sink/internal/lease"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
)

// A note tells a shared run what another has published since it began.
type note struct {
	Run   string `json:"run"`
	Scope []Name `json:"scope"`
}

// tellRuns leaves a note for each run that shares the output with run.
func (h *Hold) tellRuns(ctx context.Context, run string, p *plan) error {
	if len(p.Scope) == 0 {
		return nil
	}
	others, err := h.lease.Runs(ctx, run)
	if err != nil {
		return err
	}
	return storeio.Each(ctx, others, func(_ int, other *lease.Run) error {
		if other.Claim == nil || !other.WasAdmitted() {
			return nil
		}
		return storeio.Put(ctx, h.Store, h.lease.File(other.ID, noteKind+run), note{run, p.Scope})
	})
}

// checkNotes fails if another run has published to scope since this one began.
// Its result may be the newer, and this run may have read what it replaced.
func (h *Hold) checkNotes(ctx context.Context, scope []Name) error {
	if len(scope) == 0 {
		return nil
	}
	files, err := h.lease.Files(ctx, h.lease.Run, noteKind)
	if err != nil {
		return err
	}
	ours := make(map[Name]bool, len(scope))
	for _, name := range scope {
		ours[name] = true
	}
	return storeio.Each(ctx, files, func(_ int, file string) error {
		n, err := storeio.Get[note](ctx, h.Store, file)
		if n == nil {
			return err
		}
		for _, name := range n.Scope {
			if ours[name] {
				return fmt.Errorf("%s: %w: run %s published to %s while this one ran", h.URL(), lease.ErrHeld, n.Run, name)
			}
		}
		return nil
	})
}
