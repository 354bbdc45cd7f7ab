// Package retry tells faults that may pass from those that will not, and spaces
// out attempts.
package retry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"syscall"
	"time"
)

// ErrLogin matches a refusal of the credentials themselves, which no other path
// would get around. It also matches fs.ErrPermission.
var ErrLogin = fmt.Errorf("the login was refused: %w", fs.ErrPermission)

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent marks err as a fault that another attempt would meet again.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether another attempt is known to be useless.
func IsPermanent(err error) bool {
	if _, marked := errors.AsType[permanentError](err); marked {
		return true
	}
	for _, cause := range []error{fs.ErrNotExist, fs.ErrPermission, syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EROFS} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

// A Policy spaces attempts out: pauses double from First up to Longest.
type Policy struct {
	First, Longest time.Duration

	// Patience is how long after the first failure attempts may still start.
	Patience time.Duration
}

// Do calls attempt until it succeeds, fails permanently or outlasts the
// policy's patience, and returns its last error. If ctx ends first, Do returns
// the context's cause.
func (p Policy) Do(ctx context.Context, attempt func() error) error {
	var deadline time.Time
	for pause := p.First; ; pause = min(2*pause, p.Longest) {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case IsPermanent(err):
			return err
		case deadline.IsZero():
			deadline = time.Now().Add(p.Patience)
		case time.Now().After(deadline):
			return err
		}
		// Jitter keeps tasks that failed together from returning together.
		select {
		case <-time.After(pause/2 + rand.N(pause/2+1)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
