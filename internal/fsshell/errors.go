package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
)

type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// A reason is what is wrong with a path, in Hadoop's words.
type reason string

func (r reason) Error() string { return string(r) }

const (
	errMissing   reason = "No such file or directory"
	errExists    reason = "File exists"
	errIsFolder  reason = "Is a directory"
	errNotFolder reason = "Is not a directory"
)

// A pathError is a failure of a path, which is named as it was typed.
type pathError struct {
	name  string
	cause error
}

func (e pathError) Error() string {
	if e.name == "" {
		return e.cause.Error()
	}
	return fmt.Sprintf("`%s': %v", e.name, e.cause)
}

func (e pathError) Unwrap() error { return e.cause }

// whole returns an error whose message names its path in a way of its own.
func whole(message string) error { return pathError{cause: reason(message)} }

// blame names the path that err is about, unless err is nil or names one already.
func blame(name string, err error) error {
	if _, named := errors.AsType[pathError](err); named || err == nil {
		return err
	}
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		err = errNotFolder
	case errors.Is(err, fs.ErrNotExist):
		err = errMissing
	case errors.Is(err, fs.ErrExist):
		err = errExists
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if detail, ok := strings.CutPrefix(err.Error(), "permission denied"); ok {
		err = reason("Permission denied" + detail)
	}
	return pathError{name, err}
}
