package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// The peers, by their names in the -peers flag and in the table.
const (
	duckdb    = "duckdb"
	duckdbCLI = "duckdb-cli"
	polars    = "polars"
	coreutils = "coreutils"
	spark     = "spark"
	hadoop    = "hadoop"

	// oneCore is our own program on one core, so that our speed against it is how we scale.
	oneCore = "one-core"
)

// A program is one way to do a workload.
type program struct {
	name string
	ours bool
	twin bool // a second program of ours, which is shown under its own name

	// inPlace says that the program changes its input, so OUT starts as a copy of IN.
	inPlace bool

	// needsFolder says that the program does not make OUT itself.
	needsFolder bool

	// prepare builds or installs the program, and returns its command line.
	prepare func(context.Context, *bench, job) ([]string, error)
}

// A job is the folders of one run. Programs also find them in IN, OUT and TMPDIR.
type job struct {
	in, out, temp string

	// clock is a file in which a program may leave the seconds that it took,
	// so as not to be charged for starting Python. It is in CLOCK.
	clock string

	env []string // more variables
}

func (b *bench) environment(j job) []string {
	sortMemory := "50%" // as much as rddbatch takes by default
	env := append(os.Environ(), "IN="+j.in, "OUT="+j.out, "TMPDIR="+j.temp, "CLOCK="+j.clock,
		fmt.Sprint("MEMORY=", b.memory), fmt.Sprint("FILES=", b.files), "LC_ALL=C", "PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=", "PYTHONPATH="+b.scripts)
	env = append(env, j.env...)
	if b.memory > 0 {
		sortMemory = fmt.Sprint(b.memory, "b")
		env = append(env, fmt.Sprint("RDDBATCH_MEMORY=", b.memory))
	}
	return append(env, fmt.Sprintf("SORT_OPTIONS=--buffer-size=%s --parallel=%d", sortMemory, runtime.GOMAXPROCS(0)))
}

// command runs rddbatch ARGS IN OUT.
func command(args ...string) program {
	return goProgram("rddbatch", "cmd/rddbatch", args)
}

// example runs examples/NAME IN OUT.
func example(name string) program {
	return goProgram("examples/"+name, "examples/"+name, nil)
}

func asTwin(p program) program {
	p.twin = true
	return p
}

func onOneCore(p program) program {
	return program{name: oneCore, inPlace: p.inPlace, prepare: func(ctx context.Context, b *bench, j job) ([]string, error) {
		argv, err := p.prepare(ctx, b, j)
		return append([]string{"taskset", "--cpu-list", "0"}, argv...), err
	}}
}

func goProgram(name, dir string, args []string) program {
	return program{name: name, ours: true, prepare: func(ctx context.Context, b *bench, j job) ([]string, error) {
		binary := filepath.Join(b.work, "bin", dir)
		// Without cgo, as releases are built.
		err := runIn(ctx, "", "env", "CGO_ENABLED=0", "go", "build", "-o", binary, path.Join("github.com/rddbatch/rddbatch", dir))
		return append(append([]string{binary}, args...), j.in, j.out), err
	}}
}

// python runs one function of peers/PEER_jobs.py.
func python(peer, function string) program {
	return program{name: peer, prepare: func(ctx context.Context, b *bench, _ job) ([]string, error) {
		install := b.installDataFrames
		if peer == spark {
			install = b.installSpark
		}
		prefix, err := install(ctx)
		return []string{filepath.Join(prefix, "bin", "python"), filepath.Join(b.scripts, peer+"_jobs.py"), function}, err
	}}
}

// throughCommand has DuckDB's own command run the SQL of a job, since that starts
// sooner than Python does.
func throughCommand(p program) program {
	return program{name: duckdbCLI, needsFolder: true, prepare: func(ctx context.Context, b *bench, j job) ([]string, error) {
		prefix, err := b.installFromPyPI(ctx, "duckdb-cli=="+duckdbVersion)
		if err != nil {
			return nil, err
		}
		binaries, _ := filepath.Glob(prefix + "/lib/python*/site-packages/duckdb_cli/duckdb") // bin/duckdb is in Python
		if len(binaries) == 0 {
			return nil, errors.New("DuckDB's command is not in " + prefix)
		}
		argv, err := p.prepare(ctx, b, j)
		if err != nil {
			return nil, err
		}
		printer := exec.CommandContext(ctx, argv[0], append(argv[1:], "--print")...)
		printer.Env, printer.Stderr = b.environment(j), os.Stderr
		sql, err := printer.Output()
		return []string{binaries[0], "-bail", "-c", string(sql)}, err
	}}
}

// withVariants adds the other ways to run a workload's programs.
func withVariants(programs []program) []program {
	all := slices.Clone(programs)
	for _, p := range programs {
		if p.name == duckdb {
			all = append(all, throughCommand(p))
		}
	}
	return append(all, onOneCore(programs[0]))
}

// runUntimed runs a program that makes an input or checks an output.
func (b *bench) runUntimed(ctx context.Context, p program, in, out string) error {
	j := job{in: in, out: out, temp: b.work, clock: os.DevNull}
	argv, err := p.prepare(ctx, b, j)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = b.environment(j)
	return runQuietly(cmd)
}

func peersFolder(ctx context.Context) (string, error) {
	folder, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}/peers", "github.com/rddbatch/rddbatch/bench").Output()
	return strings.TrimSpace(string(folder)), err
}

// shell runs a pipeline of the GNU tools.
func shell(script string) program {
	return program{name: coreutils, prepare: func(context.Context, *bench, job) ([]string, error) {
		return []string{"bash", "-o", "pipefail", "-c", `mkdir -p "$OUT" && ` + script}, nil
	}}
}

// hadoopExample runs one of Hadoop's examples in its local mode, on all cores.
func hadoopExample(name string) program {
	return program{name: hadoop, prepare: func(ctx context.Context, b *bench, j job) ([]string, error) {
		dir, err := b.installHadoop(ctx)
		cores, heap := int64(runtime.GOMAXPROCS(0)), cmp.Or(b.memory, 4<<30)
		return []string{
			"java", fmt.Sprint("-Xmx", heap), "-XX:+UseParallelGC", "-classpath", dir + "/target/dependency/*",
			"org.apache.hadoop.examples.ExampleDriver", name,
			"-Dhadoop.tmp.dir=" + j.temp,
			"-Dfs.local.block.size=134217728",
			"-Dmapreduce.client.completion.pollinterval=50",
			"-Dmapreduce.client.progressmonitor.pollinterval=50",
			fmt.Sprint("-Dmapreduce.local.map.tasks.maximum=", cores),
			fmt.Sprint("-Dmapreduce.local.reduce.tasks.maximum=", cores),
			fmt.Sprint("-Dmapreduce.job.reduces=", cores),
			fmt.Sprint("-Dmapreduce.reduce.memory.totalbytes=", heap/cores/2),
			fmt.Sprint("-Dmapreduce.task.io.sort.mb=", min(max(heap/cores/4>>20, 1), 256)),
			j.in, j.out,
		}, err
	}}
}
