package main

import (
	"context"
	"slices"
)

// A workload is one task, and the programs that each do it their own best way.
type workload struct {
	name     string
	input    func(context.Context, *bench) (dir string, err error)
	ordered  bool // whether the order of the output's lines is part of the result
	programs []program
}

var workloads = slices.Concat(commandWorkloads, streamingWorkloads, libraryWorkloads)

var commandWorkloads = []workload{
	{
		name:  "wordcount",
		input: textInput,
		programs: slices.Concat(wordCounters, []program{
			example("wordcount"),
			shell(`cat "$IN"/* | ` + countWords),
		}),
	},
	{
		name:    "sort",
		input:   recordsInput,
		ordered: true,
		programs: []program{
			command("sort"),
			python(duckdb, "sort"), python(polars, "sort"), python(spark, "sort"),
			shell(`sort $SORT_OPTIONS -o "$OUT/part" "$IN"/*`),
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
