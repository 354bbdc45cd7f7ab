package integration

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/integration/faultproxy"
	"github.com/rddbatch/rddbatch/integration/testbed"
)

// A background is a command that is running.
type background struct {
	*exec.Cmd
	stderr bytes.Buffer
	ended  chan struct{}
}

func inBackground(t *testing.T, env []string, args ...string) *background {
	b := &background{Cmd: command(t, env, args...), ended: make(chan struct{})}
	b.Stderr = &b.stderr
	noError(t, b.Start())
	go func() {
		_ = b.Wait() // code tells
		close(b.ended)
	}()
	return b
}

func (b *background) code() int {
	<-b.ended
	return b.ProcessState.ExitCode()
}

func (b *background) hasEnded() bool {
	select {
	case <-b.ended:
		return true
	default:
		return false
	}
}

func (b *background) expect(t *testing.T, code int, text string) {
	t.Helper()
	if b.code() != code || !strings.Contains(b.stderr.String(), text) {
		t.Fatalf("exit code %d, want %d and %q\n%s", b.code(), code, text, &b.stderr)
	}
}

// hasControlFile reports whether a run has a file of some kind in a control folder.
func (s publishSite) hasControlFile(folder, kind string) bool {
	for _, file := range s.list(folder) {
		if strings.HasSuffix(file.Path, "."+kind) {
			return true
		}
	}
	return false
}

// A gate holds up the jobs that list an input.
type gate struct{ proxy *faultproxy.Proxy }

func (g gate) isReached() bool { return g.proxy.Struck() > 0 }
func (g gate) open()           { g.proxy.Inject(faultproxy.Faults{}) }

// gatedInput returns the URL of a text, and the gate before it.
func gatedInput(t *testing.T, text string) (url string, _ gate) {
	cluster := testbed.HDFS(t)
	name := cluster.Dir(t) + "/text"
	storeFile(t, cluster.Store(t, nil), name, []byte(text))
	proxy := faultproxy.Start(t, cluster.Authority, 1)
	proxy.Inject(faultproxy.Faults{Stall: 1, Within: 1})
	return "hdfs://" + proxy.Addr() + name, gate{proxy}
}

// Half of the signals are aimed at the moment of publishing, which is short.
func TestPublishSurvivesSignalsAtRandomMoments(t *testing.T) {
	onEachPublishSite(t, func(s publishSite) {
		random := rand.New(rand.NewPCG(1, 2))
		out, rows, caught := s.url("out"), prose(0, 100_000), 0
		first := inBackground(s.T, nil, sortTo(scratchFile(s.T, rows), out, "fail")...)
		began := time.Now()
		first.expect(s.T, 0, "")
		span := time.Since(began)
		for round := range 36 {
			text, mode := prose(uint64(round+1), 1+random.IntN(150_000)), []string{"replace", "append"}[random.IntN(2)]
			args, before := sortTo(scratchFile(s.T, text), out, mode), rows
			if rows = text; mode == "append" {
				rows += before
			}
			job := inBackground(s.T, nil, args...)
			pause := span
			if round%2 == 0 {
				eventually(s.T, "publishing begins", func() bool { return job.hasEnded() || s.hasControlFile("_rddbatch-out", "journal") })
				pause /= 10
			}
			time.Sleep(time.Duration(random.Int64N(int64(pause))))
			signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM}[round%3]
			_ = job.Process.Signal(signal) // it may have ended
			code := job.code()
			if s.hasControlFile("_rddbatch-out", "journal") {
				caught++
			}
			// Requests that it had sent may still land, so look only once they are fenced.
			if round%4 < 2 {
				s.expectExit(0, "", "recover", out)
				got, marked := s.rows("out")
				if got = inByteOrder(got); !marked || got != inByteOrder(rows) && (code == 0 || got != inByteOrder(before)) {
					s.Fatalf("round %d: after %v and exit code %d the output is a mix", round, signal, code)
				}
			}
			s.expectExit(0, "", args...)
			s.expectRows("out", rows)
		}
		s.Logf("%d runs died with their journal in place", caught)
	})
}

func TestPublishAdmitsOneOfEightRuns(t *testing.T) {
	text := prose(1, 50_000)
	onEachPublishSite(t, func(s publishSite) {
		in, gate := gatedInput(s.T, text)
		var jobs []*background
		for range 8 {
			jobs = append(jobs, inBackground(s.T, nil, sortTo(in, s.url("out"), "replace")...))
		}
		var running []*background
		eventually(s.T, "seven have ended", func() bool {
			running = slices.DeleteFunc(slices.Clone(jobs), (*background).hasEnded)
			return len(running) <= 1
		})
		if len(running) == 0 {
			s.Fatalf("no run won: %s", &jobs[0].stderr)
		}
		for _, job := range jobs {
			if job != running[0] {
				job.expect(s.T, 4, fmt.Sprintf("process %d on", running[0].Process.Pid))
			}
		}
		gate.open()
		running[0].expect(s.T, 0, "")
		s.expectRows("out", text)
	})
}

func TestPublishToTwoPartitionsAtOnce(t *testing.T) {
	text := prose(1, 50_000)
	onEachPublishSite(t, func(s publishSite) {
		in, gate := gatedInput(s.T, text)
		first := inBackground(s.T, nil, sortTo(in, s.url("t/dt=1"), "replace")...)
		second := inBackground(s.T, nil, sortTo(in, s.url("t/dt=2"), "replace")...)
		eventually(s.T, "both hold their output", func() bool {
			return s.hasControlFile("t/_rddbatch-dt%3D1", "held") && s.hasControlFile("t/_rddbatch-dt%3D2", "held")
		})
		gate.open()
		first.expect(s.T, 0, "")
		second.expect(s.T, 0, "")
		s.expectRows("t/dt=1", text)
		s.expectRows("t/dt=2", text)
	})
}

func TestPublishIsDeniedToARunThatWasFrozen(t *testing.T) {
	stale, fresh := prose(1, 50_000), prose(2, 50_000)
	onEachPublishSite(t, func(s publishSite) {
		in, gate := gatedInput(s.T, stale)
		frozen := inBackground(s.T, []string{"RDDBATCH_LEASE=3s"}, sortTo(in, s.url("out"), "replace")...)
		eventually(s.T, "it holds the output", func() bool { return s.hasControlFile("_rddbatch-out", "held") && gate.isReached() })
		noError(s.T, testbed.Signal(frozen.Process, syscall.SIGSTOP))
		gate.open()
		rival := sortTo(scratchFile(s.T, fresh), s.url("out"), "replace")
		eventually(s.T, "the lease is taken", func() bool {
			time.Sleep(500 * time.Millisecond)
			got := tryRddbatch(s.T, nil, rival...)
			if got.code != 0 && got.code != 4 {
				s.Fatal(got.stderr)
			}
			return got.code == 0
		})
		noError(s.T, frozen.Process.Signal(syscall.SIGCONT))
		frozen.expect(s.T, 4, "lease")
		s.expectRows("out", fresh)
	})
}

// impatient returns the environment of a client that soon gives up on silence.
func impatient(t *testing.T) []string {
	dir := t.TempDir()
	site := `<configuration>
		<property><name>fs.s3a.connection.timeout</name><value>1s</value></property>
		<property><name>ipc.client.rpc-timeout.ms</name><value>1000</value></property>
	</configuration>`
	noError(t, os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(site), 0o644))
	return []string{"HADOOP_CONF_DIR=" + dir}
}

func TestPublishOverABadNetwork(t *testing.T) {
	for _, kind := range []string{"hdfs", "s3"} {
		t.Run(kind, func(t *testing.T) {
			s, env := newPublishSite(t, kind), impatient(t)
			var proxy *faultproxy.Proxy
			root := s.root
			if kind == "hdfs" {
				proxy = faultproxy.Start(t, testbed.HDFS(t).Authority, 1)
				root = "hdfs://" + proxy.Addr() + s.dir
			} else {
				proxy = faultproxy.Start(t, testbed.S3(t).Client.EndpointURL().Host, 1)
				env = append(env, "AWS_ENDPOINT_URL=http://"+proxy.Addr(), "AWS_ENDPOINT_URL_S3=http://"+proxy.Addr())
			}
			rows, struck, failed := "", 0, 0
			for round := range 6 {
				text, mode := prose(uint64(round), 100_000), []string{"replace", "append"}[round%2]
				if mode == "replace" {
					rows = ""
				}
				rows += text
				in := fmt.Sprint("/in", round)
				storeFile(t, s.store, s.dir+in, []byte(text))
				proxy.Inject(faultproxy.Faults{Drop: 0.2, Stall: 0.1, LoseReply: 0.4, Within: 12_000, Limit: 12})
				got := tryRddbatch(t, env, sortTo(root+in, root+"/out", mode)...)
				struck += proxy.Struck()
				if got.code != 0 {
					failed++
					if t.Log(got.stderr); got.code != 1 || !strings.Contains(got.stderr, root) {
						t.Fatalf("exit code %d, or an error that names no file", got.code)
					}
					proxy.Inject(faultproxy.Faults{})
					rddbatch(t, env, sortTo(root+in, root+"/out", mode)...)
				}
				s.expectRows("out", rows)
			}
			if t.Logf("%d faults struck, and %d jobs failed", struck, failed); struck == 0 {
				t.Error("no fault struck")
			}
		})
	}
}
