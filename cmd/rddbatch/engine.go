package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/jobfile"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/report"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/units"
	"github.com/rddbatch/rddbatch/rdd"
)

// engineOptions say how a job runs. Unlike those that say what it writes, they
// may also come from the environment.
type engineOptions struct {
	flags  *pflag.FlagSet
	config rdd.Config
	quiet  bool
	reporting
}

func (o *engineOptions) addTo(command *cobra.Command) {
	o.flags = pflag.NewFlagSet("", pflag.ContinueOnError)
	o.flags.Var((*sizeValue)(&o.config.Memory), "memory", "memory budget, such as 2GB; by default half of what the cgroup or host has")
	o.flags.IntVar(&o.config.Cores, "cores", 0, "most tasks at once; by default one for each core")
	o.flags.IntVar(&o.config.Workers, "workers", 0, "run tasks in this many child processes or containers, each with --cores and --memory")
	o.flags.StringVar((*string)(&o.config.Runner), "runner", "", "where tasks run: local, the default, or yarn")
	o.flags.StringVar(&o.config.Queue, "queue", "", "the YARN queue; by default mapreduce.job.queuename, or default")
	o.flags.StringVar(&o.config.ShuffleDir, "shuffle-dir", "", "URL under which map outputs are kept on YARN; by default a private folder on HDFS")
	o.flags.StringVar(&o.config.TempDir, "temp-dir", "", "folder for what does not fit in memory; by default $TMPDIR or /tmp")
	o.flags.Var((*sizeValue)(&o.config.SplitSize), "split-size", "most input for one task; by default it follows from the input and the cores")
	o.flags.BoolVarP(&o.quiet, "quiet", "q", false, "print nothing on success")
	o.addReportingTo(command)
	o.flags.VisitAll(func(flag *pflag.Flag) { flag.Usage += " [$" + environmentName(flag) + "]" })
	command.Flags().AddFlagSet(o.flags)
}

func environmentName(flag *pflag.Flag) string {
	return "RDDBATCH_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

// readEnvironment sets the flags that were not given from their variables.
func (o *engineOptions) readEnvironment() (err error) {
	o.flags.VisitAll(func(flag *pflag.Flag) {
		if value := os.Getenv(environmentName(flag)); value != "" && !flag.Changed && err == nil {
			if err = flag.Value.Set(value); err != nil {
				err = fmt.Errorf("%s: %w", environmentName(flag), plainValueError(err))
			}
		}
	})
	return err
}

// run runs a job in a session of its own. If all went well it says so, with the
// words that the job returns.
func (o *engineOptions) run(command *cobra.Command, job func(context.Context, *rdd.Session) (summary string, err error)) error {
	start := time.Now()
	if err := cmp.Or(o.readEnvironment(), o.checkReportPaths()); err != nil {
		return usageError{err}
	}
	s, err := o.newSession(command)
	if err != nil {
		return err
	}
	defer s.Close()
	ctx, cancel := context.WithCancel(command.Context())
	defer cancel()
	go memory.GovernHeap(ctx, s.Config().Memory)

	if id := s.ApplicationID(); id != "" && !o.quiet && !keepsHadoopsLog(command) && !onlyLooks(command) {
		command.PrintErrf("Running as %s in the queue %s\n", id, report.PrintableLine(s.Config().Queue))
	}
	ctx, end := o.watch(ctx, command, s)
	summary, err := job(ctx, s)
	err = jobfile.WithoutOperators(err)
	totals := end(err)
	if closeErr := s.CloseWithError(err); closeErr != nil && !o.quiet {
		command.PrintErrln("rddbatch: cleaning up:", closeErr)
	}
	if err == nil && !o.quiet {
		command.PrintErrf("%s (%.2f s%s%s)\n", report.PrintableLine(summary), time.Since(start).Seconds(), totals, describeLocality(s.Counters()))
	}
	return err
}

func (o *engineOptions) newSession(command *cobra.Command) (*rdd.Session, error) {
	config := o.config
	config.Name = cmp.Or(config.Name, command.CommandPath())
	standsInForHadoop := command.Root().Name() != "rddbatch"
	if standsInForHadoop && config.Runner == "" && conf.Config(config.Hadoop).Get("mapreduce.framework.name") == "yarn" {
		config.Runner = rdd.YARN
	}
	s, err := rdd.NewSession(config)
	if err != nil && config.Runner != rdd.YARN { // where the fault may be the cluster's
		err = usageError{err}
	}
	return s, err
}

func describeLocality(counters map[string]int64) string {
	local, all := counters[meter.NodeLocalTasks], counters[meter.LocatedTasks]
	if all == 0 {
		return ""
	}
	return fmt.Sprintf("; %d%% of %s node-local", 100*local/all, units.Count(all, "map task"))
}

// sizeValue is a flag that takes a size.
type sizeValue int64

func (v *sizeValue) Type() string { return "size" }

func (v *sizeValue) String() string {
	if *v == 0 {
		return ""
	}
	return units.FormatSize(int64(*v))
}

func (v *sizeValue) Set(text string) error {
	bytes, err := units.ParseSize(text)
	*v = sizeValue(bytes)
	return err
}
