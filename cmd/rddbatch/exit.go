package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/jobfile"
	"github.com/rddbatch/rddbatch/sink"
)

const exitCodeHelp = `Exit codes:
    0  done
    1  the job failed
    2  wrong usage, or a mistake in a job file
    3  the output exists
    4  another run holds the output
    5  an input is missing
    6  a check or the budget of bad rows failed
  130  interrupted by SIGINT
  143  interrupted by SIGTERM`

// A usageError is a mistake on the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// A codedError has an exit code of its own, as those of Hadoop's commands do.
type codedError struct {
	error
	code int
}

func (e codedError) Unwrap() error { return e.error }

func exitCode(err error) int {
	if interrupt, ok := errors.AsType[interruption](err); ok {
		return interrupt.exitCode()
	}
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.code
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return 2
	}
	switch {
	case errors.Is(err, sink.ErrExists):
		return 3
	case errors.Is(err, sink.ErrHeld):
		return 4
	case errors.Is(err, inputsplit.ErrNoMatch):
		return 5
	case errors.Is(err, jobfile.ErrCheck), errors.Is(err, jobfile.ErrBadRows):
		return 6
	}
	if _, ok := errors.AsType[*jobfile.Error](err); ok {
		return 2
	}
	return 1
}

// An interruption is the cause with which a signal ends the context.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return "stopped by a signal: " + i.signal.String() }
func (i interruption) exitCode() int { return 128 + int(i.signal) }

// withCause returns why ctx has ended, if err says only that it has.
func withCause(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil && errors.Is(err, context.Canceled) {
		return cause
	}
	return err
}

// cleanUpTime is how long a run has to clean up after a signal. What it leaves
// undone, the next run finishes or undoes, as after any kill.
const cleanUpTime = 4500 * time.Millisecond

// interruptible returns a context that SIGINT or SIGTERM ends. The process then
// exits in time, even if a server has stopped answering.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		interrupt := interruption{(<-signals).(syscall.Signal)}
		cancel(interrupt)
		time.Sleep(cleanUpTime)
		fmt.Fprintf(os.Stderr, "rddbatch: %v; the next run on this output, or 'rddbatch recover', will clean up\n", interrupt)
		os.Exit(interrupt.exitCode())
	}()
	return ctx
}
