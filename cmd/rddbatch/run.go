package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/jobfile"
	"github.com/rddbatch/rddbatch/internal/report"
	"github.com/rddbatch/rddbatch/internal/units"
	"github.com/rddbatch/rddbatch/rdd"
)

type runOptions struct {
	jobOptions
	params []string
	dryRun bool
}

func newRunCommand() *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:   "run JOB.yaml",
		Short: "Run a job file",
		Long: `Run a job file: inputs, steps and outputs in YAML. The reference is
docs/job-files.md, which the Debian package puts under /usr/share/doc/rddbatch.

A date may be today or yesterday. A range of dates, FIRST..LAST, runs the job once
for each day, and goes on past days that fail. --mode and --compression override
those of every output.`,
		Example: `  rddbatch run rollup.yaml -p day=yesterday
  rddbatch run rollup.yaml -p day=2026-03-01..2026-03-31 --mode skip_if_done`,
		Args: arguments(1, 1),
		RunE: options.run,
	}
	command.Flags().StringArrayVarP(&options.params, "param", "p", nil, "a parameter, as `NAME=VALUE`; may be repeated")
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "check the job, and print its inputs, stages and outputs")
	options.addTo(command)
	command.Flag("mode").Usage = "if an output exists: fail, replace, replace_partitions, append or skip_if_done"
	command.Flag("mode").DefValue = ""
	return command
}

func (o *runOptions) run(command *cobra.Command, args []string) error {
	script, err := jobfile.ReadScript(args[0])
	if err != nil {
		return usageError{err}
	}
	script.Params, script.Force, script.Compression = map[string]string{}, o.output.force, o.output.compression
	if command.Flag("mode").Changed {
		script.Mode = o.output.mode
	}
	for _, param := range o.params {
		name, value, ok := strings.Cut(param, "=")
		if !ok {
			return usageError{fmt.Errorf("write -p NAME=VALUE, not -p %s", param)}
		}
		script.Params[name] = value
	}
	runs, varying, err := script.Runs()
	if err != nil {
		return err
	} else if varying == "" {
		return o.runOnce(command, runs[0], "")
	}
	return o.backfill(command, runs, varying)
}

func (o *runOptions) runOnce(command *cobra.Command, script jobfile.Script, label string) error {
	streams := jobfile.Streams{In: command.InOrStdin(), Out: o.engine.belowProgress(command.OutOrStdout())}
	return o.engine.run(command, func(ctx context.Context, s *rdd.Session) (string, error) {
		if o.dryRun {
			return label + "The job is sound", jobfile.DryRun(ctx, s, script, streams)
		}
		summary, err := jobfile.Run(ctx, s, script, streams)
		return label + summary, err
	})
}

// backfill runs every day. If some fail, the exit code is that of the first.
func (o *runOptions) backfill(command *cobra.Command, runs []jobfile.Script, varying string) error {
	var failed []string
	var first error
	for _, script := range runs {
		day := script.Params[varying]
		o.engine.day = day
		err := o.runOnce(command, script, day+": ")
		if command.Context().Err() != nil {
			return context.Cause(command.Context())
		} else if err != nil {
			command.PrintErrf("%s: %s\n", day, report.Printable(err.Error()))
			failed, first = append(failed, day), cmp.Or(first, err)
		}
	}
	if first == nil {
		if !o.engine.quiet {
			command.PrintErrf("Done with %s\n", units.Count(len(runs), "day"))
		}
		return nil
	}
	return codedError{fmt.Errorf("%d of %s failed: %s", len(failed), units.Count(len(runs), "day"), strings.Join(failed, ", ")), exitCode(first)}
}
