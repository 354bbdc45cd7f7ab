package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
)

// The scripts count records by their first three characters. They read the same
// whether a shell or Hadoop cuts them into words.
const (
	cutMapper    = "cut -c 1-3,4-40 '--output-delimiter=\t'"
	countReducer = `awk -F '\t' '$1 "" != key { if (n) print key "\t" n; key = $1 ""; n = 0 } { n++ } END { if (n) print key "\t" n }'`
)

var streamingWorkloads = []workload{
	{name: "streaming", input: recordsInput, programs: streamingPrograms(cutMapper, countReducer)},
	{name: "streaming-python", input: logInput, programs: streamingPrograms("python3 -m bytes_mapper", "python3 -m sum_reducer")},
	{name: "streaming-tiny", input: oneLineInput, programs: streamingPrograms(cutMapper, countReducer)},
}

func streamingPrograms(mapper, reducer string) []program {
	return []program{
		asStreamingJob(command("streaming", "-fs", "file:///", fmt.Sprint("-Dmapreduce.job.reduces=", runtime.GOMAXPROCS(0))), mapper, reducer),
		asStreamingJob(hadoopExample("streaming"), mapper, reducer),
		shell(`cat "$IN"/* | ` + mapper + ` | sort $SORT_OPTIONS | ` + reducer + ` > "$OUT/part"`),
	}
}

// asStreamingJob puts Streaming's options in place of a program's IN and OUT, and
// its class in place of that of Hadoop's examples.
func asStreamingJob(p program, mapper, reducer string) program {
	prepare := p.prepare
	p.prepare = func(ctx context.Context, b *bench, j job) ([]string, error) {
		args, err := prepare(ctx, b, j)
		if err != nil {
			return nil, err
		}
		if i := slices.Index(args, "org.apache.hadoop.examples.ExampleDriver"); i >= 0 {
			args = slices.Replace(args, i, i+2, "org.apache.hadoop.streaming.HadoopStreaming")
		}
		return append(args[:len(args)-2], "-input", j.in, "-output", j.out, "-mapper", mapper, "-reducer", reducer), nil
	}
	return p
}

// oneLineInput leaves nothing to time but starting and stopping.
func oneLineInput(_ context.Context, b *bench) (string, error) {
	return b.cached("inputs/one-line", func(dir string) error {
		return writeFile(dir+"/line.txt", func(w io.Writer) error {
			_, err := fmt.Fprintln(w, "one line")
			return err
		})
	})
}
