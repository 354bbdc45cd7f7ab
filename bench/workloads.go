package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// A workload is one task, and the programs that each do it their own best way.
type workload struct {
	name     string
	input    input
	programs []program

	store   func(*bench) string // the URL of a folder that the input is copied to; without one the workload is left out
	latency time.Duration       // added to each request to S3

	onlyWith string // a peer without which it is left out, if any

	fetch func(context.Context, job) error // brings an output that is not local to OUT, untimed

	binaryRows bool // whether its output is rows of 100 bytes, and not lines

	ordered bool // whether the order of the output's lines is part of the result
	rounded bool // whether numbers need only agree to a few digits, as averages do
	parquet bool // whether the output is Parquet, which DuckDB sums up for the comparison
}

var workloads = slices.Concat(commandWorkloads, jobWorkloads, streamingWorkloads, libraryWorkloads, remoteWorkloads, yarnWorkloads)

var commandWorkloads = []workload{
	{
		name:  "wordcount",
		input: textInput,
		programs: slices.Concat(wordCounters, []program{
			asTwin(example("wordcount")),
			shell(`cat "$IN"/* | ` + countWords),
		}),
	},
	sorting("sort", recordsInput),
	sorting("sort-presorted", presortedInput),
	sorting("sort-long-prefix", longPrefixInput),
	compaction,
	postgresToParquet,
	{
		name:       "terasort",
		input:      rowsInput,
		binaryRows: true,
		ordered:    true,
		programs: []program{
			command("terasort", "-fs", "file:///", fmt.Sprint("-Dmapreduce.job.reduces=", runtime.GOMAXPROCS(0))),
			hadoopExample("terasort"),
		},
	},
	{
		name:  "small-gzip",
		input: smallGzipInput,
		programs: slices.Concat(wordCounters, []program{
			shell(`find "$IN" -type f -exec cat {} + | gzip -d | ` + countWords),
		}),
	},
}

func sorting(name string, input input) workload {
	return workload{name: name, input: input, ordered: true, programs: []program{
		command("sort"),
		python(duckdb, "sort"), python(polars, "sort"), python(spark, "sort"),
		shell(`sort $SORT_OPTIONS -o "$OUT/part" "$IN"/*`),
	}}
}

var wordCounters = []program{
	command("wordcount"),
	python(duckdb, "wordcount"), python(polars, "wordcount"), python(spark, "wordcount"),
	hadoopExample("wordcount"),
}

const countWords = `tr -s ' \t' '\n' | sort $SORT_OPTIONS | uniq -c | awk 'NF == 2 { print $2 "\t" $1 }' > "$OUT/part"`

func workloadNames() (names []string) {
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}
