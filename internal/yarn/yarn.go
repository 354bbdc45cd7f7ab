// Package yarn runs a driver's workers in the containers of a YARN cluster.
//
// The driver stays in the launching process. When it first has a task, its
// [Application] puts the binary on HDFS and submits a master, which runs that same
// binary and decides nothing. The master and the workers all dial the launcher:
//
//	launcher ── wishes: these workers, near these hosts ──→ master ──→ YARN
//	         ←─ losses: this one has ended, and why ───────┘
//	         ←─ tasks and results, as in package exec ────→ workers
//
// The pool makes the wishes from the scheduler's events. A master that loses its
// launcher deletes the job's files and ends the application, so nothing outlives
// a killed job.
package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/secret"
	"github.com/rddbatch/rddbatch/internal/yarn/api"
	"github.com/rddbatch/rddbatch/source/s3"
)

// Options describe an application. What is zero has a default.
type Options struct {
	Name, Queue string
	ShuffleDir  string
	Sizing
	Hadoop map[string]string // overrides the site files
}

// An Application is the launcher's side of one YARN application.
type Application struct {
	// Options have their defaults filled in. Hadoop is then all that a worker
	// needs but the secrets, and ShuffleDir is the application's own folder.
	Options

	site             conf.Config // with the secrets
	id               api.ApplicationID
	client           *api.Client
	staging          *staging
	pool             *pool
	size, masterSize api.Resource // of the containers
	secrets          int          // how many variables are among the credentials

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	submitted  atomic.Bool
	master     atomic.Pointer[line] // while one is connected
	masterLeft chan struct{}
}

// Open learns what the cluster offers, and reserves an ID. It submits nothing.
func Open(ctx context.Context, options Options) (_ *Application, err error) {
	a := &Application{Options: options, masterLeft: make(chan struct{}, 1)}
	site, err := gatherSettings(options.Hadoop)
	if err != nil {
		return nil, err
	}
	if a.client, err = api.NewClient(site); err != nil {
		return nil, err
	}
	if err := a.survey(ctx, site); err != nil {
		a.client.Close()
		return nil, err
	}
	a.site, a.ShuffleDir = site, a.staging.shuffle
	a.Hadoop = selectSettings(site, func(name string) bool { return !secret.IsName(name) })
	a.Queue = cmp.Or(a.Queue, site.Get("mapreduce.job.queuename"), "default")
	a.ctx, a.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return a, nil
}

// gatherSettings returns the launcher's settings, for workers that may have no
// site files and have not its environment.
func gatherSettings(overrides map[string]string) (conf.Config, error) {
	site, err := conf.Load()
	if err != nil {
		return nil, fmt.Errorf("reading Hadoop's configuration: %w", err)
	}
	maps.Copy(site, overrides)
	expanded := conf.Config{}
	for name, value := range site {
		expanded[name] = site.Expand(value)
	}
	maps.Copy(expanded, s3.AmbientProperties(expanded))
	return expanded, nil
}

func (a *Application) survey(ctx context.Context, site conf.Config) (err error) {
	var largest api.Resource
	if a.id, largest, err = a.client.NewApplication(ctx); err != nil {
		return err
	}
	nodes, err := a.client.Nodes(ctx)
	if err != nil {
		return err
	}
	tuning, err := readTuning(site)
	if err != nil {
		return err
	}
	given := a.Sizing
	if a.Sizing, a.size, err = given.fit(largest, nodes, tuning); err != nil {
		return err
	}
	a.masterSize = tuning.masterSize()
	a.pool = newPool(a.Sizing, a.size, nodes, tuning.idle, given.Workers == 0)
	a.staging, err = openStaging(ctx, site, a.client.Principal, a.id, a.ShuffleDir)
	return err
}

// ID returns the name by which YARN knows the application.
func (a *Application) ID() string { return a.id.String() }

// Ship copies a local file or folder to HDFS, until Close, and returns its URL.
func (a *Application) Ship(ctx context.Context, path string) (url string, err error) {
	return a.staging.ship(ctx, path)
}

// Observe must be given the events of the scheduler that the workers serve.
func (a *Application) Observe(e scheduler.Event) { a.pool.observe(e) }

// Supply gives a cluster the workers that its tasks need, from now on. If that
// becomes impossible it calls giveUp.
func (a *Application) Supply(cluster *exec.Cluster, giveUp func(error)) {
	a.running.Go(func() {
		select {
		case <-a.pool.changed:
			if err := a.run(cluster); a.ctx.Err() == nil {
				giveUp(err)
			}
		case <-a.ctx.Done():
		}
	})
}

// masterAttempts lets a job outlive its master's node. YARN may allow fewer.
const masterAttempts = 3

// run submits the application, and returns why it can go on no longer.
func (a *Application) run(cluster *exec.Cluster) error {
	b := briefing{
		Secret: newSecret(), User: conf.UserName(), Properties: selectSettings(a.site, secret.IsName), Variables: secret.Noted(0),
		Site: selectSettings(a.site, isForMaster), Size: a.size, Folders: a.staging.folders(),
	}
	a.secrets = len(b.Variables)
	listener, err := a.listen(&b)
	if err != nil {
		return err
	}
	context.AfterFunc(a.ctx, func() { listener.Close() })
	a.running.Go(func() { a.accept(listener, cluster) })
	if b.Binary, err = a.staging.prepare(a.ctx); err != nil {
		return err
	}
	a.submitted.Store(true)
	err = a.client.Submit(a.ctx, api.Submission{
		ID: a.id, Name: a.Name, Type: "rddbatch", Queue: a.Queue, Attempts: masterAttempts,
		Size: a.masterSize, Launch: b.launch(masterNumber, a.staging.tokens),
	})
	if err != nil {
		return fmt.Errorf("YARN refuses the application: %w", err)
	}
	a.running.Go(func() { a.staging.sweep(a.ctx, a.client) })
	return a.watch()
}

// listen listens on the interface that leads to the ResourceManager.
func (a *Application) listen(b *briefing) (net.Listener, error) {
	route, err := (&net.Dialer{}).DialContext(a.ctx, "udp", a.client.Address) // which sends nothing
	if err != nil {
		return nil, fmt.Errorf("finding the interface that leads to the cluster: %w", err)
	}
	defer route.Close()
	ip, _, _ := net.SplitHostPort(route.LocalAddr().String())
	listener, err := listenOnAny(a.ctx, ip, a.site.Get(portsKey))
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	b.Launcher = net.JoinHostPort(cmp.Or(a.site.Get(hostKey), ip), port)
	return b.Secret.guard(listener), nil
}

// watch asks how the application stands whenever no master is there to tell.
func (a *Application) watch() error {
	for {
		select {
		case <-a.ctx.Done():
			return nil
		case err := <-a.pool.hopeless:
			return err
		case <-time.After(200 * time.Millisecond):
		}
		if a.master.Load() != nil {
			continue
		}
		switch report, err := a.client.Report(a.ctx, a.id); {
		case err != nil:
			return err
		case report.IsUnknown:
			return fmt.Errorf("the ResourceManager has forgotten %v", a.id)
		case report.HasEnded:
			return fmt.Errorf("%v has ended: %s", a.id, explain(report.Diagnostics))
		}
	}
}

// explain shortens YARN's diagnostics, which repeat themselves.
func explain(diagnostics string) string {
	if strings.Contains(diagnostics, "Exec format error") || strings.Contains(diagnostics, "cannot execute binary file") {
		return "the binary is for another platform than the nodes; " + binaryAdvice
	}
	if _, stderr, ok := strings.Cut(diagnostics, "bytes of stderr :"); ok {
		stderr, _, _ = strings.Cut(stderr, "\n\n[")
		diagnostics = cmp.Or(strings.TrimSpace(stderr), diagnostics)
	}
	diagnostics, _, _ = strings.Cut(diagnostics, "Dump of the process-tree")
	diagnostics = strings.Join(strings.Fields(diagnostics), " ")
	return strings.ToValidUTF8(diagnostics[:min(len(diagnostics), 1000)], "")
}

// closingTime bounds each step of Close. What is left undone, the master does.
const closingTime = 10 * time.Second

// Close ends the application, as failed if the job did, and deletes its files.
// The cluster must have been closed.
func (a *Application) Close(failure error) error {
	defer a.client.Close()
	verdict := "the job has succeeded"
	if failure != nil {
		verdict = explain(failure.Error())
	}
	finished := a.finish(failure == nil, verdict)
	a.cancel()
	a.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), closingTime)
	defer cancel()
	var err error
	if a.submitted.Load() && !finished {
		err = a.client.Kill(ctx, a.id, verdict)
	}
	return errors.Join(err, a.staging.close(ctx))
}

// finish has the master, if there is one, clean up and end the application.
func (a *Application) finish(succeeded bool, text string) (done bool) {
	// Workers can finish a job while their master is being replaced, and only a
	// master can say that it succeeded.
	awaitsMaster := succeeded && a.submitted.Load()
	if a.master.Load() == nil && !awaitsMaster {
		return false
	}
	a.pool.conclude(verdict{succeeded, text})
	for timeout := time.After(closingTime); a.master.Load() != nil || awaitsMaster && !a.pool.isConcluded(); {
		select {
		case <-a.masterLeft:
		case <-timeout:
			return false
		}
	}
	return a.pool.isConcluded()
}
