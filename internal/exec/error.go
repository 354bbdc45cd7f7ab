package exec

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// A remoteError is an error as it crosses the wire.
type remoteError struct {
	Text      string
	Causes    []string // the names of the errors that it matches
	Permanent bool

	Shuffle graph.ID // if it is a FetchError
	Map     int
}

// matchedByMethod are sentinels that an error may match without wrapping them.
var matchedByMethod = []error{
	fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, context.Canceled, context.DeadlineExceeded,
	source.ErrChanged, sink.ErrExists, sink.ErrHeld,
}

func flatten(err error) *remoteError {
	if err == nil {
		return nil
	}
	e := &remoteError{Text: err.Error(), Causes: rootsOf(err), Permanent: retry.IsPermanent(err)}
	for _, sentinel := range matchedByMethod {
		if errors.Is(err, sentinel) {
			e.Causes = append(e.Causes, nameOf(sentinel))
		}
	}
	if fetch, ok := errors.AsType[scheduler.FetchError](err); ok {
		e.Shuffle, e.Map = fetch.Shuffle, fetch.Map
	}
	return e
}

// rootsOf names the errors in err that wrap no other, as sentinels do not.
func rootsOf(err error) (names []string) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			names = append(names, rootsOf(part)...)
		}
		return names
	}
	if inner := errors.Unwrap(err); inner != nil {
		return rootsOf(inner)
	}
	return []string{nameOf(err)}
}

// nameOf stands in for an error's identity, which no other process shares.
func nameOf(err error) string { return fmt.Sprintf("%T %[1]v", err) }

func (e *remoteError) Error() string { return e.Text }

func (e *remoteError) Is(target error) bool { return slices.Contains(e.Causes, nameOf(target)) }

func (e *remoteError) Unwrap() error {
	if e.Shuffle == 0 {
		return nil
	}
	return scheduler.FetchError{Shuffle: e.Shuffle, Map: e.Map, Err: errors.New(e.Text)}
}

func (e *remoteError) restore() error {
	switch {
	case e == nil:
		return nil
	case e.Permanent:
		return retry.Permanent(e)
	}
	return e
}
