package retry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"testing"
	"time"
)

func TestDo(t *testing.T) {
	for _, c := range []struct {
		fault    error
		patience time.Duration
		attempts int
		fails    bool
	}{
		{io.ErrUnexpectedEOF, time.Hour, 4, false},
		{io.ErrUnexpectedEOF, -1, 2, true},
		{Permanent(io.ErrUnexpectedEOF), time.Hour, 1, true},
		{fmt.Errorf("writing: %w", syscall.ENOSPC), time.Hour, 1, true},
	} {
		attempts := 0
		err := Policy{First: time.Microsecond, Longest: time.Millisecond, Patience: c.patience}.Do(t.Context(), func() error {
			if attempts++; attempts < 4 {
				return c.fault
			}
			return nil
		})
		if attempts != c.attempts || errors.Is(err, c.fault) != c.fails {
			t.Errorf("%v: %d attempts, then %v", c.fault, attempts, err)
		}
	}
}

func TestDoStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("enough")
	time.AfterFunc(time.Millisecond, func() { cancel(cause) })
	err := Policy{First: time.Hour, Longest: time.Hour, Patience: time.Hour}.Do(ctx, func() error { return io.ErrUnexpectedEOF })
	if !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}
