// Package fsshell is `hadoop fs` for local files, HDFS and S3, with the output,
// the messages and the exit codes that scripts parse.
//
// A verb expands its arguments into items (item.go), each a path as it was typed
// and the fileSystem that it is on. A path that fails is reported, and the rest
// are still done.
package fsshell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/stores"
)

const (
	exitFailed = 1
	exitUsage  = 255
)

// A shell is one run of one verb.
type shell struct {
	ctx    context.Context
	stdin  io.Reader
	stdout *bufio.Writer
	stderr io.Writer

	config conf.Config
	stores *stores.Resolver

	verb   string
	flags  map[string]string
	failed bool
}

// Run runs the words that follow `hadoop fs`, and returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	s := &shell{ctx: ctx, stdin: stdin, stdout: bufio.NewWriterSize(stdout, 128<<10), stderr: stderr, verb: "fs"}
	err := s.run(args)
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(stderr, "-%s: %v\n%s", s.verb, err, usage(s.verb))
		return exitUsage
	}
	s.report(err)
	if err := s.stdout.Flush(); err != nil && !s.failed {
		s.report(err)
	}
	if s.failed {
		return exitFailed
	}
	return 0
}

func (s *shell) run(args []string) (err error) {
	if s.config, args, err = conf.LoadWithOptions(args); err != nil {
		return err
	}
	if len(args) == 0 {
		return usagef("a verb is missing")
	}
	s.verb = strings.TrimPrefix(args[0], "-")
	if s.verb == "help" || s.verb == "usage" || s.verb == "-help" || s.verb == "h" {
		s.printf("%s", usage(strings.TrimPrefix(strings.Join(args[1:], " "), "-")))
		return nil
	}
	name, args := s.verb, args[1:]
	if modern, ok := deprecated[name]; ok {
		fmt.Fprintf(s.stderr, "%s: DEPRECATED: Please use '%s' instead.\n", name, modern)
		verb, flag, _ := strings.Cut(strings.TrimPrefix(modern, "-"), " ")
		name, args = verb, append([]string{flag}, args...)
	}
	v, ok := verbs[name]
	if !ok {
		return usagef("Unknown command")
	}
	if s.flags, args, err = v.parse(args); err != nil {
		return err
	}
	s.stores = stores.New(s.config)
	defer s.stores.Close()
	return v.run(s, args)
}

// has reports whether any of the flags was given.
func (s *shell) has(flags ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool {
		_, given := s.flags[flag]
		return given
	})
}

// printf leaves an error to the last flush.
func (s *shell) printf(format string, args ...any) { fmt.Fprintf(s.stdout, format, args...) }

// report notes a failure, if err is one.
func (s *shell) report(err error) {
	if err == nil {
		return
	}
	s.failed = true
	if s.ctx.Err() == nil {
		_ = s.stdout.Flush() // for the order on a terminal
		fmt.Fprintf(s.stderr, "%s: %v\n", s.verb, err)
	}
}
