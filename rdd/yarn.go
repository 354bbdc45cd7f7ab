package rdd

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/stores"
	"github.com/rddbatch/rddbatch/internal/yarn"
	"github.com/rddbatch/rddbatch/source/local"
)

// A Runner says where a session's tasks run.
type Runner string

const (
	// Local runs them on this host. It is the default.
	Local Runner = "local"

	// YARN runs them in the containers of the cluster that Hadoop's site files
	// name. That needs [Init] and [Define], and data on HDFS or S3.
	YARN Runner = "yarn"
)

// CachedTasks is the counter, on YARN, of the tasks that ran on the worker whose
// cache has their input.
const CachedTasks = "Tasks with cached input"

// newYARNSession returns a session that submits its application when it first has a task.
func newYARNSession(config Config) (*Session, error) {
	if !initialized.Load() {
		return nil, errNoInit
	}
	app, err := yarn.Open(context.Background(), yarn.Options{
		Name: cmp.Or(config.Name, filepath.Base(os.Args[0])), Queue: config.Queue, ShuffleDir: config.ShuffleDir, Hadoop: config.Hadoop,
		Sizing: yarn.Sizing{Workers: config.Workers, Cores: config.Cores, Memory: config.Memory},
	})
	if err != nil {
		return nil, err
	}
	config.Workers, config.Cores, config.Memory, config.Queue = app.Workers, app.Cores, app.Memory, app.Queue
	config.TempDir = cmp.Or(config.TempDir, os.TempDir())
	s := newSession(config)
	s.application = app

	// A worker spills into its container's folder, which YARN deletes.
	config.Hadoop, config.TempDir = app.Hadoop, "."
	err = s.expectWorkers(config, app.ShuffleDir, app.Close, func(e scheduler.Event) {
		app.Observe(e)
		s.countLocality(e)
	})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	app.Supply(s.cluster, s.end)
	return s, nil
}

func (s *Session) countLocality(e scheduler.Event) {
	switch {
	case e.Kind != scheduler.TaskFinished:
	case e.Locality == scheduler.ProcessLocal:
		s.addCounters(scheduler.Counters{CachedTasks: 1})
	case e.Locality == scheduler.NodeLocal:
		s.addCounters(scheduler.Counters{meter.LocatedTasks: 1, meter.NodeLocalTasks: 1})
	case e.Located:
		s.addCounters(scheduler.Counters{meter.LocatedTasks: 1})
	}
}

// ApplicationID returns the name by which YARN knows the session, or "".
func (s *Session) ApplicationID() string {
	if s.application == nil {
		return ""
	}
	return s.application.ID()
}

// Ship returns the URL at which tasks can read a file or a folder through
// [Session.Stores]. On YARN a local one is copied to HDFS until the session is
// closed. Otherwise that is the path itself.
func (s *Session) Ship(ctx context.Context, path string) (url string, err error) {
	if s.application == nil {
		return path, nil
	}
	return whileOpen(ctx, s, func(ctx context.Context) (string, error) {
		store, name, err := s.stores.Resolve(stores.ForDriver(ctx), path)
		if _, isLocal := store.(local.Store); !isLocal {
			return path, err
		}
		return s.application.Ship(ctx, name)
	})
}
