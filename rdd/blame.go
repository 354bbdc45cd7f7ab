package rdd

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rddbatch/rddbatch/internal/retry"
)

const module = "github.com/rddbatch/rddbatch/"

// callSite returns the file and line of the nearest caller outside the package and
// those below it.
func callSite() (site string, builtIn bool) {
	var callers [20]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for {
		frame, more := frames.Next()
		if !more || !isOwn(frame) {
			return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line), strings.HasPrefix(frame.Function, module+"internal/")
		}
	}
}

func isOwn(frame runtime.Frame) bool {
	inside := strings.HasPrefix(frame.Function, module+"rdd.") || strings.HasPrefix(frame.Function, module+"rdd/")
	return inside && !strings.HasSuffix(frame.File, "_test.go")
}

// A blamedError says where it arose, so operators further down leave it alone.
type blamedError struct{ error }

func (e blamedError) Unwrap() error { return e.error }

// blame says where an operator's function failed.
func (t *Task) blame(operator *node, err error) error {
	if _, ok := errors.AsType[blamedError](err); ok {
		return err
	}
	where := fmt.Sprintf("partition %d", t.attempt.Partition)
	if t.input != "" {
		where += ", reading " + t.input
	}
	if err = fmt.Errorf("%s: %w", where, err); operator != nil {
		err = operator.blame(err)
	}
	return blamedError{err}
}

// blameOwn blames an error that came from an operator's function, unless that
// function is rddbatch's own, whose errors say all there is to say.
func (t *Task) blameOwn(n *node, err error) error {
	if n.builtIn {
		return err
	}
	return t.blame(n, err)
}

// Permanent marks an error that another attempt would only repeat, so that the
// action fails at once. Other errors get four attempts.
func Permanent(err error) error { return retry.Permanent(err) }

type panicError struct {
	value any
	where string
}

func (e *panicError) Error() string { return fmt.Sprintf("panic in %s: %v", e.where, e.value) }

func (e *panicError) Unwrap() error {
	err, _ := e.value.(error)
	return err
}

func isPanic(err error) bool {
	_, ok := err.(*panicError) //nolint:errorlint // a wrapped one has been blamed already
	return ok
}

// catch turns a panic in f into an error.
func catch(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value, panicSite()}
		}
	}()
	return f()
}

// panicSite names the function that is panicking.
func panicSite() string {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for {
		frame, more := frames.Next()
		if !more || !isOwn(frame) && !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf("%s (%s:%d)", frame.Function, frame.File, frame.Line)
		}
	}
}
