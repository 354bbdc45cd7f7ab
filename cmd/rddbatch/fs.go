package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/fsshell"
)

func newFsCommand(name string) *cobra.Command {
	return &cobra.Command{
		Use:   name + " [-D NAME=VALUE] -VERB [ARGUMENT]...",
		Short: "Work with files as 'hadoop fs' does",
		Long: `Work with local files, HDFS and S3 as 'hadoop fs' does. -help lists the verbs.

A path without a scheme is on fs.defaultFS, as in Hadoop. The exit code is 1 if
any path failed, and 255 for wrong usage.`,
		Example:            "  rddbatch fs -ls -h 'hdfs:///logs/2026-03-*'",
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			code := fsshell.Run(command.Context(), args, command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr())
			if code == 0 {
				return nil
			}
			if cause := context.Cause(command.Context()); cause != nil {
				return cause
			}
			return exitStatus(code)
		},
	}
}

// An exitStatus ends a command that has said all that there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }
