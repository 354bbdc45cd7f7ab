package lease

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

// DefaultDuration is how long a run may be silent before others take it for dead.
const DefaultDuration = 30 * time.Second

// Terms are what a run asks of a lease.
type Terms struct {
	Run      string
	Duration time.Duration
	Shared   bool

	// OnLoss, if set, is called once the run is known to have been ousted.
	OnLoss func(error)
}

// A Lease is a run's claim in one control folder, which it renews until Release.
type Lease struct {
	Folder
	Terms
	url string // the output's

	stopRenewing func()
	release      sync.Once

	renewing chan struct{} // a lock that can be waited for under a context
	beats    int

	mu   sync.Mutex
	term *term
	lost error
}

// Open files a claim on the output at url. That grants nothing yet. Even if
// it fails, the lease must be released.
func Open(ctx context.Context, folder Folder, url string, terms Terms) (*Lease, error) {
	l := &Lease{Folder: folder, Terms: terms, url: url, renewing: make(chan struct{}, 1), stopRenewing: func() {}}
	countActive(l.Run, +1)
	began := time.Now()
	var err error
	for range 20 {
		// A run that is leaving may remove the folder, or our draft, under us.
		err = storeio.Put(ctx, l.Store, l.File(l.Run, claimKind), newClaim(l.Duration, l.Shared))
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return l, l.explainUnclaimed(err)
	}
	l.extend(began)
	l.startRenewing(context.WithoutCancel(ctx))
	return l, nil
}

// explainUnclaimed leaves out the name of the claim, which means nothing to a user.
func (l *Lease) explainUnclaimed(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if errors.Is(err, fs.ErrPermission) && !errors.Is(err, retry.ErrLogin) || errors.Is(err, syscall.EROFS) {
		return fmt.Errorf("%s: cannot lock the output: %w\nA run keeps its lock beside the output, in %s. Allow writing there, "+
			"or name an output one level inside what you may write, as in FOLDER/result", l.url, err, l.Store.URL(l.Path))
	}
	return fmt.Errorf("%s: cannot lock the output: %w", l.url, err)
}

// Admit makes the run, which has the turn, a holder of the output.
func (l *Lease) Admit(ctx context.Context) error {
	return l.Store.Touch(ctx, l.File(l.Run, heldKind))
}

// TakeTurn waits for the turn and returns the other runs. It fails with ErrHeld
// if a run that cannot share with this one holds the output.
func (l *Lease) TakeTurn(ctx context.Context) ([]*Run, error) {
	raised := true
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		if err := l.Ensure(ctx); err != nil {
			return nil, err
		}
		if raised {
			if err := l.Store.Touch(ctx, l.File(l.Run, turnKind)); err != nil {
				return nil, err
			}
		}
		others, err := l.Runs(ctx, l.Run)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(others, l.excludedBy); i >= 0 {
			return nil, others[i].Refusal(l.url)
		}
		// Of those who ask, the first by name keeps its flag up, so one wins.
		switch first := slices.IndexFunc(others, (*Run).HasTurn); {
		case first < 0 && raised:
			return others, nil
		case first < 0 || l.Run < others[first].ID:
			raised = true
		case raised:
			if err := l.Yield(ctx); err != nil {
				return nil, err
			}
			raised = false
		}
		if err := Sleep(ctx, pause/2+rand.N(pause/2)); err != nil {
			return nil, err
		}
	}
}

func (l *Lease) excludedBy(other *Run) bool {
	return other.Holds() && (!l.Shared || !other.Claim.Shared)
}

// Yield gives up the turn.
func (l *Lease) Yield(ctx context.Context) error {
	return l.Store.Remove(ctx, l.File(l.Run, turnKind))
}

// Verify asks the store whether the run still has its lease. Whoever ousts it
// later will see all that it wrote before the call.
func (l *Lease) Verify(ctx context.Context) error {
	lost, err := l.HasLost(ctx, l.Run)
	if lost {
		return l.lose()
	}
	return err
}

// Abandon stops renewing and leaves the run's files for the next run to recover.
func (l *Lease) Abandon() {
	l.release.Do(func() {
		l.stopRenewing()
		countActive(l.Run, -1)
	})
}

// Release erases the run's files, and the folder if no others are in it.
func (l *Lease) Release(ctx context.Context) error {
	l.stopRenewing()
	defer l.Abandon()
	err := l.Erase(ctx, l.Run)
	if _, hasFolders := l.Store.(source.Renamer); err != nil || !hasFolders {
		return err
	}
	return l.Store.Remove(ctx, l.Path)
}

// Sleep waits for d to pass or ctx to end.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
