// Rddbatch runs batch jobs over local files, HDFS and S3.
//
// A command only reads its flags and calls a package that does the work. Those that
// run a job share their session (engine.go), their output's flags (output.go) and
// their reports (report.go). An error becomes an exit code in exit.go. Under the name
// hadoop, hdfs, yarn or mapred, the program offers those commands instead (links.go).
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/report"
	"github.com/rddbatch/rddbatch/rdd"
)

func main() {
	memory.PostponeCollection()
	rdd.Init()
	os.Exit(execute(interruptible(), commandNamed(os.Args[0]), os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs a command line and returns its exit code.
func execute(ctx context.Context, root *cobra.Command, args []string, stdout, stderr io.Writer) int {
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	// An error before the command has started can only be one of usage.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if !started {
		err = usageError{err}
	}
	err = withCause(ctx, err)
	fmt.Fprintf(stderr, "rddbatch: %s\n%s%s", report.Printable(err.Error()), flagHint(command, err), jobFileHint(args))
	if _, ok := err.(usageError); ok { //nolint:errorlint // only a command's own error calls for its help
		fmt.Fprintf(stderr, "See '%s --help'.\n", command.CommandPath())
	}
	return exitCode(err)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "rddbatch",
		Short: "Batch processing over local files, HDFS and S3",
		Long: `Batch processing over local files, HDFS and S3.

A path is local unless it starts with hdfs://, s3://, s3a:// or s3n://. An input
is a file, a folder or a glob. Output is published whole or not at all.

` + exitCodeHelp,
		Example: `  rddbatch peek orders.csv
  rddbatch run rollup.yaml -p day=yesterday
  rddbatch wordcount hdfs:///text s3://bucket/counts`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newRunCommand(),
		newWordCountCommand(),
		newSortCommand(),
		newStreamingCommand(),
		newJarCommand(),
		newFsCommand("fs"),
		newTeraGenCommand(),
		newTeraSortCommand(),
		newTeraValidateCommand(),
		newCompactCommand(),
		newPeekCommand(),
		newSplitsCommand(),
		newRecoverCommand(),
		newVersionCommand(),
	)
	root.SetFlagErrorFunc(rewordFlagError)
	addCompletions(root)
	return root
}
