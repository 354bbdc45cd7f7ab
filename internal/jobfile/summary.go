package jobfile

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rddbatch/rddbatch/internal/units"
)

// summary says in a sentence what a run has done.
func (r *run) summary(pieces []pieceNote, bad int64) string {
	var rows int64
	for _, piece := range pieces {
		rows += piece.Rows
	}
	var paths, omitted []string
	for _, t := range r.targets {
		paths, omitted = append(paths, t.name()), append(omitted, t.omitted...)
	}
	summary := fmt.Sprintf("Read %s and wrote %s", units.Count(rows, "row"), strings.Join(paths, ", "))
	if bad > 0 {
		summary += fmt.Sprintf("; bad rows: %d", bad)
	}
	if omitted != nil {
		summary += "; JSON fields left out, as neither declared nor selected: " + strings.Join(omitted, ", ")
	}
	return summary
}

func (t *target) name() string {
	if t.path == standardStream {
		return "standard output"
	}
	return t.path
}

// WithoutOperators drops the lines of our own code from a task's error. They say
// nothing to one who has written no Go.
func WithoutOperators(err error) error {
	if err == nil || strings.Contains(err.Error(), "panic") {
		return err
	}
	operator := regexp.MustCompile(`^(partition \d+ of \w+ at \S+ failed( \d+ times)?: )?(\w+ at \S+\.go:\d+: )?(partition \d+(: |, ))?`)
	return rewordedError{err, operator.ReplaceAllString(err.Error(), "")}
}

type rewordedError struct {
	cause error
	text  string
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.cause }
