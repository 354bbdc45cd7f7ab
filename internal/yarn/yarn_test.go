package yarn

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/secret"
	"github.com/rddbatch/rddbatch/internal/yarn/api"
)

func nodesOf(count int, capacity api.Resource) (nodes []api.Node) {
	for i := range count {
		nodes = append(nodes, api.Node{NodeID: api.NodeID{Host: fmt.Sprint("h", i)}, Rack: "r", Capacity: capacity})
	}
	return nodes
}

func TestSizingFollowsTheCluster(t *testing.T) {
	largest := api.Resource{MB: 8192, Cores: 8}
	for _, test := range []struct {
		given Sizing
		nodes []api.Node
		want  string
	}{
		{Sizing{}, nodesOf(100, api.Resource{MB: 128 << 10, Cores: 32}), "{800 4 2147483648} 2880 MB and 4 cores"},
		{Sizing{}, nodesOf(1, api.Resource{MB: 2496, Cores: 2}), "{1 2 1073741824} 1472 MB and 2 cores"},
		{Sizing{}, nodesOf(3, api.Resource{MB: 2496, Cores: 2}), "{3 2 1073741824} 1472 MB and 2 cores"},
		{Sizing{Workers: 3, Cores: 1, Memory: 16 << 20}, nodesOf(2, largest), "{3 1 16777216} 1024 MB and 1 cores"},
		{Sizing{Cores: 6}, nodesOf(2, api.Resource{MB: 8192, Cores: 4}), "the cluster's largest has 8192 MB and 4 cores"},
		{Sizing{}, nil, "no running NodeManager"},
	} {
		if got := fmt.Sprintln(test.given.fit(largest, test.nodes, tuning{overheadMB: 64, stepMB: 64})); !strings.Contains(got, test.want) {
			t.Errorf("%v gives %s, want %s", test.given, got, test.want)
		}
	}
}

func TestAWorkerFitsBesideTheMasterOnceYARNHasRoundedBoth(t *testing.T) {
	_, size, err := Sizing{}.fit(api.Resource{MB: 8192, Cores: 8}, nodesOf(1, api.Resource{MB: 3500, Cores: 8}), tuning{overheadMB: 64, stepMB: 1024})
	if err != nil || size.MB != 2048 {
		t.Errorf("a worker takes %v: %v", size, err)
	}
}

func TestTheMastersHostIsAvoidedIfNoWorkerFitsThere(t *testing.T) {
	for _, test := range []struct {
		nodes, workerMB int
		countsCores     bool
		want            string
	}{
		{2, 3, false, "[] <nil>"},
		{2, 4, false, "[h0] <nil>"},
		{2, 3, true, "[h0] <nil>"},
		{1, 3, true, "beside the master no node has one"},
	} {
		h := newHosts(nodesOf(test.nodes, api.Resource{MB: 4, Cores: 4}), api.Resource{MB: test.workerMB, Cores: 4})
		err := h.seat(arrival{"h0", test.countsCores}, api.Resource{MB: 1, Cores: 1})
		if got := fmt.Sprint(h.avoided(), err); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestChosenHostsHoldTheInput(t *testing.T) {
	const nodes, workers, tasks = 100, 30, 60
	h, random := newHosts(nodesOf(nodes, api.Resource{MB: 1, Cores: 1}), api.Resource{MB: 1, Cores: 1}), rand.New(rand.NewPCG(1, 2))
	inputs := make([][]string, tasks)
	for i := range inputs {
		for _, n := range random.Perm(nodes)[:3] {
			inputs[i] = append(inputs[i], fmt.Sprint("h", n))
		}
	}
	chosen := map[string]bool{}
	for _, at := range h.choose(inputs, nil, workers) {
		if chosen[at.Host] && at.Host != "" {
			t.Errorf("%s has room for one worker only", at.Host)
		}
		chosen[at.Host] = true
	}
	far := slices.DeleteFunc(inputs, func(hosts []string) bool { return slices.ContainsFunc(hosts, func(h string) bool { return chosen[h] }) })
	if len(far) > tasks/10 {
		t.Errorf("%d of %d tasks have no worker near", len(far), tasks)
	}
}

// busyPool returns a pool of one-core workers on four hosts, with 100 tasks whose input is on h0.
func busyPool(most int, gradual bool) *pool {
	size := api.Resource{MB: 1, Cores: 1}
	p := newPool(Sizing{Workers: most, Cores: 1}, size, nodesOf(4, api.Resource{MB: 64, Cores: 64}), 0, gradual)
	p.observe(scheduler.Event{Kind: scheduler.StageStarted, Tasks: 100, Inputs: slices.Repeat([][]string{{"h0"}}, 100)})
	return p
}

// grantAll gives each new worker its wish, or else h1.
func grantAll(p *pool) (granted []*worker) {
	for number, at := range p.wishes().Workers {
		if w := p.worker(number); w.host == "" {
			p.hear(news{Granted: map[int64]string{number: cmp.Or(at.Host, "h1")}})
			granted = append(granted, w)
		}
	}
	return granted
}

func TestWorkersDoubleWhileTasksWait(t *testing.T) {
	p := busyPool(1000, true)
	var counts []int
	for range 6 {
		for _, w := range grantAll(p) {
			p.arrive(w, io.NopCloser(nil))
		}
		counts = append(counts, len(p.workers))
		p.resize(time.Now().Add(doubling))
	}
	if want := []int{8, 16, 32, 64, 100, 100}; !slices.Equal(counts, want) {
		t.Errorf("there are %v workers, want %v", counts, want)
	}
}

func TestOnlyAHostThatKeepsFailingIsAvoided(t *testing.T) {
	for name, test := range map[string]struct {
		fail    func(p *pool, w *worker)
		avoided bool
	}{
		"crashes":   {func(p *pool, w *worker) { p.leave(w, true, io.EOF) }, true},
		"idle":      {func(p *pool, w *worker) { p.leave(w, true, exec.ErrIdle) }, false},
		"preempted": {func(p *pool, w *worker) { p.hear(news{Losses: []loss{{w.number, "taken", true}}}) }, false},
		"as many tasks pass": {func(p *pool, w *worker) {
			p.observe(scheduler.Event{Kind: scheduler.TaskFailed, Host: w.host})
			p.observe(scheduler.Event{Kind: scheduler.TaskFinished, Host: w.host})
		}, false},
		"its tasks fail": {func(p *pool, w *worker) { p.observe(scheduler.Event{Kind: scheduler.TaskFailed, Host: w.host}) }, true},
		"their input is lost": {func(p *pool, w *worker) {
			p.observe(scheduler.Event{Kind: scheduler.TaskFailed, Host: w.host, Err: scheduler.FetchError{}})
		}, false},
	} {
		p := busyPool(mostStrikes, false)
		for _, w := range grantAll(p) {
			test.fail(p, w)
		}
		wishes := p.wishes()
		if len(wishes.Workers) != mostStrikes || slices.Contains(wishes.Avoid, "h0") != test.avoided {
			t.Errorf("%s: %+v", name, wishes)
		}
		for _, at := range wishes.Workers {
			if (at.Host != "h0") != test.avoided {
				t.Errorf("%s: %+v", name, wishes)
			}
		}
	}
}

func TestAWorkerThatNeverCallsIsReplaced(t *testing.T) {
	p := busyPool(1, false)
	first := grantAll(p)[0]
	p.resize(time.Now().Add(2 * silence))
	if p.worker(first.number) != nil || len(p.workers) != 1 {
		t.Errorf("the workers are %v", p.workers)
	}
}

func TestWorkersThatNeverStartEndTheJob(t *testing.T) {
	p := busyPool(2, false)
	for range falseStarts {
		for _, w := range grantAll(p) {
			p.hear(news{Losses: []loss{{Worker: w.number, Cause: "the disk is full"}}})
		}
	}
	if len(p.hopeless) == 0 || !strings.Contains((<-p.hopeless).Error(), "the disk is full") {
		t.Error("it goes on, or does not say why not")
	}
}

func TestBothEndsMustHaveTheSecret(t *testing.T) {
	ours, theirs := newSecret(), newSecret()
	plain, err := listenOnAny(t.Context(), "127.0.0.1", "")
	if err != nil {
		t.Fatal(err)
	}
	defer plain.Close()
	for name, change := range map[string]func(*tls.Config){
		"":                    func(*tls.Config) {},
		"another certificate": func(c *tls.Config) { c.Certificates = theirs.tls().Certificates },
		"no certificate":      func(c *tls.Config) { c.Certificates = nil },
		"another launcher":    func(c *tls.Config) { c.RootCAs = theirs.tls().RootCAs },
	} {
		config := ours.tls()
		change(config)
		go func() {
			if conn, err := tls.Dial("tcp", plain.Addr().String(), config); err == nil {
				_, _ = conn.Write(make([]byte, 8))
				_, _ = io.ReadAll(conn)
				conn.Close()
			}
		}()
		conn, err := ours.guard(plain).Accept()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := greeting(conn); (err == nil) != (name == "") {
			t.Errorf("%q: %v", name, err)
		}
		conn.Close()
	}
}

func TestSecretsAreAmongTheCredentialsAndNowhereElse(t *testing.T) {
	b := briefing{
		Properties: selectSettings(conf.Config{"fs.s3a.secret.key": "hush", "fs.s3a.bucket.b.session.token": "hush", "fs.s3a.endpoint": "plain"}, secret.IsName),
		Variables:  []secret.Variable{{Name: "LOGIN", Value: "hush\xff"}},
		Binary:     api.File{ModTime: time.Now()},
	}
	for _, number := range []int64{masterNumber, 7} {
		launch := b.launch(number, []rpc.Token{{Kind: api.MasterTokenKind}, {Kind: "HDFS_DELEGATION_TOKEN"}})
		got, err := codec.Unmarshal[briefing](launch.Credentials.Secrets[briefingName])
		if err != nil || len(got.Properties) != 2 || !slices.Equal(got.Variables, b.Variables) || len(launch.Credentials.Tokens) != 1 {
			t.Errorf("container %d gets %+v and %v: %v", number, got, launch.Credentials.Tokens, err)
		}
		if launch.Credentials = (rpc.Credentials{}); strings.Contains(fmt.Sprint(launch), "hush") {
			t.Errorf("container %d is started with %+v", number, launch)
		}
	}
}
