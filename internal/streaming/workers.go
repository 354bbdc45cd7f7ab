package streaming

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"strconv"

	"github.com/rddbatch/rddbatch/internal/stores"
	"github.com/rddbatch/rddbatch/internal/streaming/workspace"
	"github.com/rddbatch/rddbatch/internal/yarn"
	"github.com/rddbatch/rddbatch/rdd"
)

// Configure gives a session what the job's properties say.
func (j *Job) Configure(config *rdd.Config) {
	config.Name, config.Hadoop = j.Properties.Get("mapreduce.job.name"), maps.Clone(j.Properties)
	// In Hadoop a script shares its task's memory with a JVM, and here with a worker.
	config.Hadoop[yarn.OverheadKey] = cmp.Or(config.Hadoop[yarn.OverheadKey], strconv.Itoa(j.TaskMB*3/4))
}

// readTaskMB returns the memory of the larger kind of task.
func readTaskMB(p *properties) int {
	const hadoopsDefault = 1024
	if mb := max(p.count("mapreduce.map.memory.mb", -1), p.count("mapreduce.reduce.memory.mb", -1)); mb > 0 {
		return mb
	}
	return hadoopsDefault
}

// buildFor is [Plan.Build] for any session, with workers or without.
func (p *Plan) buildFor(ctx context.Context, s *rdd.Session, log *Log) (parts rdd.Files, release func(), err error) {
	if s.Config().Workers == 0 {
		return p.Build(s, log)
	}
	order := workOrder{*p, log.Quiet}
	order.Plan.OnWorkers = true
	if s.Config().Runner == rdd.YARN {
		if order.Plan.Scripts.Files, err = ship(ctx, s, p.Scripts.Files); err != nil {
			return parts, nil, err
		}
	}
	parts, err = buildOnWorkers(s, order)
	return parts, func() {}, err
}

// forDriver marks the files that may be local on YARN, since no task opens them there.
var forDriver = stores.ForDriver

type workOrder struct {
	Plan  Plan
	Quiet bool
}

// buildOnWorkers releases nothing, since a worker's temporary folder goes with it.
var buildOnWorkers = rdd.Define("streaming", func(s *rdd.Session, o workOrder) (rdd.Files, error) {
	parts, _, err := o.Plan.Build(s, &Log{To: os.Stderr, Quiet: o.Quiet})
	return parts, err
})

// ship returns the files as other hosts can fetch them. Those that the job did not
// ask to ship stay behind, as in Hadoop.
func ship(ctx context.Context, s *rdd.Session, files []workspace.File) (shipped []workspace.File, err error) {
	for _, file := range files {
		if file.InPlace {
			continue
		}
		if file.URL, err = s.Ship(ctx, file.URL); err != nil {
			return nil, fmt.Errorf("cannot ship %s: %w", file.Name, err)
		}
		shipped = append(shipped, file)
	}
	return shipped, nil
}
