package main

import (
	"context"
	"path/filepath"
	"strings"
)

var compaction = workload{
	name: "compact", input: smallParquetInput, parquet: true,
	programs: []program{compactCommand(), python(duckdb, "compact"), python(polars, "compact")},
}

func compactCommand() program {
	p := withArguments(func(_ *bench, j job) []string { return []string{"compact", j.out} })
	p.inPlace = true
	return p
}

// jobWorkloads time the job files in jobs/ beside the data frames.
var jobWorkloads = withJobFiles([]workload{
	{name: "csv-sum-100", input: csvInput},
	{name: "csv-sum-1m", input: csvInput},
	{name: "csv-sum-10m", input: csvInput},
	{name: "csv-distinct", input: csvInput},
	{name: "csv-median", input: csvInput},
	{name: "csv-join-small", input: csvInput},
	{name: "csv-join-large", input: csvInput},
	{name: "csv-newest", input: csvInput},
	{name: "csv-sessions", input: csvInput},
	{name: "csv-sort", input: csvInput, ordered: true},
	{name: "csv-quoted", input: quotedInput},
	{name: "csv-one-gzip", input: oneGzipInput},
	{name: "csv-to-parquet", input: csvInput, parquet: true},
	{name: "json-flat", input: jsonInput},
	{name: "json-nested", input: nestedInput},
	{name: "json-gzip", input: gzipInput},
	{name: "json-join", input: jsonInput},
	{name: "log-parse", input: logInput},
	{name: "log-regexp", input: logInput},
	{name: "parquet-sum", input: parquetInput},
	{name: "parquet-rewrite", input: parquetInput, parquet: true},
	{name: "tpch-1", input: tpchInput, ordered: true, rounded: true},
	{name: "tpch-3", input: tpchInput, ordered: true, rounded: true},
	{name: "tpch-6", input: tpchInput, rounded: true},
})

// withJobFiles gives each workload the job file and the peers' functions of its name.
func withJobFiles(workloads []workload) []workload {
	for i, w := range workloads {
		function := strings.ReplaceAll(w.name, "-", "_")
		workloads[i].programs = []program{jobFile(w.name), python(duckdb, function), python(polars, function)}
	}
	return workloads
}

// jobFile runs jobs/NAME.yaml.
func jobFile(name string) program {
	return withArguments(func(b *bench, j job) []string {
		return []string{"run", filepath.Join(b.scripts, "..", "jobs", name+".yaml"), "-p", "in=" + j.in, "-p", "out=" + j.out}
	})
}

// withArguments runs rddbatch with other arguments than IN and OUT.
func withArguments(arguments func(*bench, job) []string) program {
	p := command()
	build := p.prepare
	p.prepare = func(ctx context.Context, b *bench, j job) ([]string, error) {
		argv, err := build(ctx, b, j)
		if err != nil {
			return nil, err
		}
		return append(argv[:1], arguments(b, j)...), nil
	}
	return p
}
