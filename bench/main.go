// Bench times rddbatch beside its peers, and prints a Markdown table.
//
//	go run ./bench -size 1GB -workloads 'wordcount,csv-*'
//
// It makes its inputs and installs the peers once, in its work folder. The
// programs of a workload take turns, read from the page cache and write to a
// memory file system. Their outputs must agree. To add a workload, add an entry
// in workloads.go, or in jobs.go with a job file in jobs/, and a function for each
// peer in peers/.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/rddbatch/rddbatch/internal/units"
)

// A bench is one run's settings.
type bench struct {
	size, memory int64 // memory is 0 for each program's default
	files        int
	rounds       int
	seed         uint64
	skewed       bool
	workloads    []string
	peers        []string
	work, output string
	hdfs, s3     string
	examplesJar  string
	chart        string
	scripts      string // the folder peers/
}

func main() {
	log.SetFlags(0)
	b, inputsOnly := parseFlags()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, inputsOnly)
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseFlags() (b *bench, inputsOnly bool) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	memoryFS := "/dev/shm"
	if _, err := os.Stat(memoryFS); err != nil {
		memoryFS = os.TempDir()
	}
	b = &bench{size: 1 << 30, workloads: workloadNames(), peers: []string{duckdb, polars, coreutils}}
	sizeFlag(&b.size, "size", "the `size` of each input (default 1GB)")
	sizeFlag(&b.memory, "memory", "a memory `limit` for every program that takes one (default: their own)")
	listFlag(&b.workloads, "workloads", workloadNames())
	listFlag(&b.peers, "peers", []string{duckdb, duckdbCLI, polars, coreutils, spark, hadoop, oneCore})
	flag.IntVar(&b.files, "files", 10_000, "how many files small-gzip and compact read; they hold a tenth of -size")
	flag.IntVar(&b.rounds, "rounds", 3, "how often each program runs")
	flag.Uint64Var(&b.seed, "seed", 1, "the seed of random inputs")
	flag.BoolVar(&b.skewed, "skewed", false, "give the tables' keys a Zipf distribution, not a uniform one")
	flag.StringVar(&b.work, "work", filepath.Join(cache, "rddbatch", "bench"),
		"the `folder` for peers, spills and inputs, such as inputs/text-1GB and inputs/records-1GB-seed1")
	flag.StringVar(&b.output, "output", memoryFS, "the `folder` under which outputs are written")
	flag.StringVar(&b.hdfs, "hdfs", "", "the `URL` of a folder on HDFS, for the workloads that read from there")
	flag.StringVar(&b.s3, "s3", "", "the `URL` of a bucket or folder on S3, likewise")
	flag.StringVar(&b.examplesJar, "yarn", "", "the `jar` of Hadoop's examples, for the workloads on YARN; they also need -hdfs, and hadoop on the PATH")
	flag.StringVar(&b.chart, "chart", "", "an SVG `file` in which to draw the speeds")
	flag.BoolVar(&inputsOnly, "inputs-only", false, "make the inputs, print their paths and stop")
	flag.Parse()
	if b.work, err = filepath.Abs(b.work); err != nil || flag.NArg() > 0 || b.rounds < 1 || b.files < 1 || b.size < 1 {
		flag.Usage()
		os.Exit(2)
	}
	return b, inputsOnly
}

func sizeFlag(value *int64, name, usage string) {
	flag.Func(name, usage, func(text string) (err error) {
		*value, err = units.ParseSize(text)
		return err
	})
}

func listFlag(value *[]string, name string, choices []string) {
	byDefault := "all"
	if len(*value) < len(choices) {
		byDefault = strings.Join(*value, ",")
	}
	usage := fmt.Sprintf("a `list` of names or globs out of %s (default %s)", strings.Join(choices, ", "), byDefault)
	flag.Func(name, usage, func(text string) (err error) {
		*value, err = choose(text, choices)
		return err
	})
}

// choose returns the choices that a list of globs matches.
func choose(list string, choices []string) (chosen []string, err error) {
	for glob := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		before := len(chosen)
		for _, choice := range choices {
			if matches, _ := path.Match(glob, choice); matches {
				chosen = append(chosen, choice)
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("%s matches none of them", glob)
		}
	}
	return chosen, nil
}

func (b *bench) run(ctx context.Context, inputsOnly bool) (err error) {
	if b.scripts, err = peersFolder(ctx); err != nil {
		return err
	}
	var results []*result
	var failures []error
	for _, w := range workloads {
		if !slices.Contains(b.workloads, w.name) || w.store != nil && w.store(b) == "" || w.onlyWith != "" && !slices.Contains(b.peers, w.onlyWith) {
			continue
		}
		input, err := w.input(ctx, b)
		if err != nil {
			return err
		}
		if inputsOnly {
			fmt.Printf("%s\t%s\n", w.name, input)
			continue
		}
		measured, err := b.measure(ctx, w, input)
		if err != nil {
			return err
		}
		results, failures = append(results, measured...), append(failures, verify(measured))
	}
	if !inputsOnly {
		b.report(os.Stdout, results)
	}
	if b.chart != "" {
		failures = append(failures, writeFile(b.chart, func(w io.Writer) error {
			return drawChart(w, "Speed against the fastest peer: "+b.setting(), matches(results))
		}))
	}
	return errors.Join(failures...)
}
