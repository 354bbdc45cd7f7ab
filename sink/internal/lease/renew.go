package lease

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

var errLapsed = errors.New("the lease on the output could not be renewed in time")

// A term is a stretch of time in which no other run can take this one for dead.
type term struct {
	ctx   context.Context // ends with the term
	timer *time.Timer
	end   time.Time
}

// holds also asks the wall clock, since the other stops while a machine sleeps.
func (t *term) holds() bool {
	now := time.Now()
	return t.ctx.Err() == nil && now.Before(t.end) && now.Round(0).Before(t.end.Round(0))
}

// extend lets the term run on from a beat that was begun at the given time. It
// stops a third short, for coarse timestamps and for requests in flight.
func (l *Lease) extend(began time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	end := began.Add(l.Duration * 2 / 3)
	if l.term != nil && l.term.timer.Stop() {
		l.term.end = end
		l.term.timer.Reset(time.Until(end))
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	l.term = &term{ctx: ctx, end: end, timer: time.AfterFunc(time.Until(end), cancel)}
}

// current returns the term, or nil if that has lapsed.
func (l *Lease) current() (*term, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lost != nil || l.term == nil || !l.term.holds() {
		return nil, l.lost
	}
	return l.term, nil
}

func (l *Lease) lose() error {
	err := fmt.Errorf("%s: %w", l.url, ErrLost)
	l.mu.Lock()
	l.lost = err
	l.mu.Unlock()
	if l.OnLoss != nil {
		l.OnLoss(err)
	}
	return err
}

// Ensure returns nil if the lease is in force, renewing it if it has lapsed.
func (l *Lease) Ensure(ctx context.Context) error {
	return l.Do(ctx, func(context.Context) error { return nil })
}

// Do calls change while the lease is in force, with a context that ends when it
// lapses. Every change to an output goes through it.
func (l *Lease) Do(ctx context.Context, change func(context.Context) error) error {
	term, err := l.current()
	for tries := 0; term == nil && err == nil; tries++ {
		if tries == 3 {
			return fmt.Errorf("%s: %w", l.url, errLapsed)
		}
		if err = l.renew(ctx); err == nil {
			term, err = l.current()
		}
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(term.ctx, func() { cancel(errLapsed) })()
	return change(&termContext{ctx, cancel, l, term})
}

// A termContext reads the clock when it is asked whether it has ended. In a
// process that has just been woken, a request may be sent before any timer fires.
type termContext struct {
	context.Context
	cancel context.CancelCauseFunc
	lease  *Lease
	term   *term
}

func (c *termContext) Err() error {
	if term, _ := c.lease.current(); term != c.term {
		c.cancel(errLapsed)
	}
	return c.Context.Err()
}

func (l *Lease) startRenewing(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	l.stopRenewing = func() {
		cancel()
		<-stopped
	}
	go func() {
		defer close(stopped)
		l.keepRenewing(ctx)
	}()
}

// keepRenewing gives up on a beat that stalls, in time for another. Failures
// only let the term lapse, which Do notices.
func (l *Lease) keepRenewing(ctx context.Context) {
	for next := time.Now().Add(l.Duration / 6); Sleep(ctx, time.Until(next)) == nil; {
		next = time.Now().Add(l.Duration / 6)
		limited, cancel := context.WithTimeout(ctx, max(l.Duration/3, time.Second))
		err := l.renew(limited)
		cancel()
		if errors.Is(err, ErrLost) {
			return
		}
	}
}

func (l *Lease) renew(ctx context.Context) error {
	select {
	case l.renewing <- struct{}{}:
		defer func() { <-l.renewing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	began := time.Now()
	if err := l.Store.Touch(ctx, l.beatFile(l.beats)); err != nil {
		return err
	}
	l.beats++
	if term, _ := l.current(); term == nil {
		if err := l.outwaitRivals(ctx); err != nil {
			return err
		}
	}
	if err := l.Verify(ctx); err != nil {
		return err
	}
	l.extend(began)
	// Two beats stay, so that a listing cannot slip between them.
	if l.beats > 2 {
		return l.Store.Remove(ctx, l.beatFile(l.beats-3))
	}
	return nil
}

func (l *Lease) beatFile(n int) string { return l.File(l.Run, beatKind+strconv.Itoa(n)) }

// outwaitRivals follows a late beat. A run that missed the beat and is about to
// oust this one has its flag up; one that raises its flag later sees the beat.
// Ousting is the first thing done with a turn, so the wait need not be long.
func (l *Lease) outwaitRivals(ctx context.Context) error {
	for deadline := time.Now().Add(l.Duration / 3); time.Now().Before(deadline); {
		if err := l.Verify(ctx); err != nil {
			return err
		}
		others, err := l.Runs(ctx, l.Run)
		if err != nil || !slices.ContainsFunc(others, (*Run).HasTurn) {
			return err
		}
		if err := Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s: %w", l.url, errLapsed)
}
