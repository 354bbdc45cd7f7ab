package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/report"
	"github.com/rddbatch/rddbatch/rdd"
)

// reporting is what a command tells of its runs: their progress while they last,
// and a report and metrics when the command ends, however it does.
type reporting struct {
	reportPath, metricsPath string
	day                     string // of the next run, in a backfill

	args     []string
	recorder *report.Recorder
	progress *report.Progress

	mu    sync.Mutex
	ran   bool
	ended bool
}

// addReportingTo adds the flags, and wraps the command's RunE, so that a failure
// before the job has started is reported too.
func (o *engineOptions) addReportingTo(command *cobra.Command) {
	o.flags.StringVar(&o.reportPath, "report", "", "write a report of the run, also if it fails, to this .json or .html `file`")
	o.flags.StringVar(&o.metricsPath, "metrics-file", "", "write Prometheus metrics of the run, also if it fails, to this `file`")
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		o.args, o.recorder = args, report.NewRecorder()
		err := run(command, args)
		// A command may only have shown its help, or have handed over to another.
		if (o.ran || err != nil) && !command.HasSubCommands() {
			if !o.ran {
				_ = o.readEnvironment() // there is an error to tell of already
			}
			o.writeReports(command, err, true)
		}
		return err
	}
}

// checkReportPaths refuses at the start what could not be written at the end.
func (o *engineOptions) checkReportPaths() error {
	return errors.Join(o.checkReportPath(), o.checkMetricsPath())
}

func (o *engineOptions) checkReportPath() error {
	return checkFlag("--report", o.reportPath, report.CheckReportPath)
}

func (o *engineOptions) checkMetricsPath() error {
	return checkFlag("--metrics-file", o.metricsPath, report.CheckPath)
}

func checkFlag(flag, path string, check func(string) error) error {
	if path == "" {
		return nil
	} else if err := check(path); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

// watch returns the context for a run, and the function that ends it and returns
// what its summary should add.
func (o *engineOptions) watch(ctx context.Context, command *cobra.Command, s *rdd.Session) (_ context.Context, end func(error) (totals string)) {
	o.ran = true
	speaks := !o.quiet && !keepsHadoopsLog(command) && !onlyLooks(command)
	if !speaks && o.reportPath == "" && o.metricsPath == "" {
		return ctx, func(error) string { return "" }
	}
	ctx, run := o.recorder.Begin(ctx, report.RunOptions{Day: o.day, CountsKeys: o.reportPath != "", Counters: s.Counters})
	if speaks {
		o.progress = run.ShowProgress(command.ErrOrStderr())
	}
	// After a signal the process may be ended before it has cleaned up.
	stop := context.AfterFunc(command.Context(), func() { o.writeReports(command, context.Canceled, false) })
	return ctx, func(err error) string {
		stop()
		o.progress.Stop()
		if run.End(endingOf(command, err)); !speaks {
			return ""
		}
		return run.Totals()
	}
}

// keepsHadoopsLog reports whether programs parse what the command writes.
func keepsHadoopsLog(command *cobra.Command) bool {
	return command.Name() == "streaming" || command.Name() == "jar" || command.Root().Name() != "rddbatch"
}

// onlyLooks reports whether a command runs no job, so that its success says nothing of one.
func onlyLooks(command *cobra.Command) bool {
	dryRun, _ := command.Flags().GetBool("dry-run")
	return dryRun || command.Name() == "splits"
}

// writeReports writes the files that were asked for. If that fails the exit code
// stays the job's, since it says what has become of the output.
func (o *engineOptions) writeReports(command *cobra.Command, err error, final bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	// A path that was refused at the start is in the command's own error.
	wantsReport := o.reportPath != "" && (o.ran || o.checkReportPath() == nil)
	wantsMetrics := o.metricsPath != "" && (o.ran || o.checkMetricsPath() == nil) && !onlyLooks(command)
	if o.ended || !wantsReport && !wantsMetrics {
		return
	}
	o.ended = final
	r := o.recorder.Report(command.CommandPath(), endingOf(command, err), o.secrets(command))
	complain := func(path string, err error) {
		if err != nil && final {
			command.PrintErrln(report.Printable(fmt.Sprintf("rddbatch: %s was not written: %v", path, err)))
		}
	}
	if wantsReport {
		complain(o.reportPath, r.Write(o.reportPath))
	}
	if wantsMetrics {
		complain(o.metricsPath, r.WriteMetrics(o.metricsPath))
	}
}

func endingOf(command *cobra.Command, err error) report.Ending {
	if err == nil {
		return report.Ending{Status: report.Succeeded}
	}
	err = withCause(command.Context(), err)
	ending := report.Ending{Status: report.Failed, ExitCode: exitCode(err), Error: err.Error()}
	if _, ok := errors.AsType[interruption](err); ok {
		ending.Status = report.Interrupted
	}
	return ending
}

func (o *engineOptions) secrets(command *cobra.Command) report.Secrets {
	params, _ := command.Flags().GetStringArray("param")
	settings := slices.Concat(os.Environ(), o.args, params)
	for name, value := range o.config.Hadoop {
		settings = append(settings, name+"="+value)
	}
	return report.SecretsAmong(settings)
}

// belowProgress returns a writer for data that may go to the same terminal as the
// live lines, which would otherwise be drawn over it.
func (o *engineOptions) belowProgress(w io.Writer) io.Writer { return dataWriter{w, &o.reporting} }

type dataWriter struct {
	to io.Writer
	*reporting
}

func (w dataWriter) Write(p []byte) (int, error) {
	w.progress.Stop()
	return w.to.Write(p)
}
