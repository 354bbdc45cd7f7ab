package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/running"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

const (
	jobLogger    = "mapreduce.Job"
	clientLogger = "streaming.StreamJob"
)

// Run runs the job in a session that runs nothing else, and publishes all of its output or
// none. It returns a last record for the log.
func (j *Job) Run(ctx context.Context, s *rdd.Session, log *Log, options ...sink.Option) (summary string, err error) {
	switch err = j.run(ctx, s, log, options); {
	case errors.Is(err, sink.ErrDone):
		return logRecord("INFO", clientLogger, "Nothing to do: "+j.Output.URL+" already has this job's result"), nil
	case err != nil:
		log.write("ERROR", clientLogger, "Job not successful!\nStreaming Command Failed!", nil)
		return "", err
	}
	log.Info(clientLogger, "Output directory: %s", j.Arguments["output"][0])
	return logRecord("INFO", clientLogger, "Done"), nil
}

func (j *Job) run(ctx context.Context, s *rdd.Session, log *Log, options []sink.Option) error {
	if err := j.checkShipped(forDriver(ctx), s.Stores()); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	id := cmp.Or(strings.TrimPrefix(s.ApplicationID(), "application_"), fmt.Sprintf("%d_0001", time.Now().UnixMicro()))
	if end, err := running.Register(id, cancel); err != nil {
		log.Warn(clientLogger, "Only a signal can stop this job: %v", err)
	} else {
		defer end()
	}
	commit, once, err := j.begin(ctx, s.Stores(), options)
	if err != nil {
		return err
	}
	defer commit.Abort()
	plan, identity, err := j.plan(commit.Context(), s.Stores(), id)
	if err == nil && once {
		err = commit.Identify(ctx, identity)
	}
	if err != nil {
		return err
	}

	log.Info("impl.YarnClientImpl", "Submitted application application_%s", plan.ID)
	log.Info(jobLogger, "Running job: job_%s", plan.ID)
	progress := newProgress(plan, log, cancel)
	progress.show()
	var releasing sync.WaitGroup
	defer releasing.Wait()
	receipts, err := plan.stage(commit, s, progress, &releasing)
	if err = cmp.Or(context.Cause(ctx), err, j.Scripts.checkCounters(s.Counters())); err == nil {
		err = commit.Publish(ctx, receipts)
	}
	if err == nil {
		log.Info(jobLogger, "Job job_%s completed successfully", plan.ID)
	}
	log.Info(jobLogger, "%s", formatCounters(plan.allCounters(s.Counters(), progress.counters)))
	if failure, ok := errors.AsType[*attemptError](err); ok && ctx.Err() == nil {
		return fmt.Errorf("%v failed, in attempt %d, on %w", failure.id, failure.number+1, failure)
	}
	for id, failure := range progress.lastFailure { // an error from a worker has lost its type
		if ctx.Err() == nil && errors.Is(err, failure) {
			return fmt.Errorf("%v failed on %w", id, failure)
		}
	}
	return err
}

// begin takes the output. once says that the job must not be applied to it twice.
func (j *Job) begin(ctx context.Context, stores source.Resolver, options []sink.Option) (_ *sink.Commit, once bool, _ error) {
	if !j.Output.Marked {
		options = append(options, sink.NoMarker())
	}
	output, err := sink.NewOutput(j.Output.URL, options...)
	if err != nil {
		return nil, false, err
	}
	commit, err := sink.Begin(ctx, stores, output)
	if errors.Is(err, sink.ErrExists) && j.Output.Format == nullOutput && output.Mode() == sink.Fail {
		commit, _, err = j.begin(ctx, stores, append(options, sink.Append)) // that format minds no folder
	}
	return commit, output.Mode() == sink.Append, err
}

// stage runs the tasks. What they leave is cleared away while the output is published.
func (p *Plan) stage(commit *sink.Commit, s *rdd.Session, progress *progress, releasing *sync.WaitGroup) ([]sink.Receipt, error) {
	parts, release, err := p.buildFor(commit.Context(), s, progress.log)
	if err != nil {
		return nil, err
	}
	defer releasing.Go(release)
	// Tasks end their own attempts; this only leaves them room to.
	attempts := max(p.MapRetries.Attempts, p.ReduceRetries.Attempts) + 1
	ctx := scheduler.WithControl(commit.Context(), scheduler.Control{
		Attempts: attempts, NoSpeculation: !p.MapRetries.Speculative || !p.ReduceRetries.Speculative, OnTask: progress.observe,
	})
	return parts.Stage(ctx, commit.Stage(0))
}

// allCounters joins the tasks' counters and the driver's, and adds those that
// Hadoop shows even at 0.
func (p *Plan) allCounters(ofTasks, ofDriver map[string]int64) map[string]int64 {
	all := map[string]int64{bytesRead: 0, bytesWritten: 0}
	for i, name := range frameworkCounters {
		if i < 2 || p.Reducers > 0 {
			all[name] = 0
		}
	}
	maps.Copy(all, ofTasks)
	maps.Copy(all, ofDriver)
	maps.DeleteFunc(all, func(name string, _ int64) bool { return !strings.Contains(name, ",") }) // the engine's own
	return all
}
