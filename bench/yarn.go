package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// yarnWorkloads run on the cluster that HADOOP_CONF_DIR names, from HDFS to HDFS,
// beside MapReduce. Their CPU time and memory are those of the launcher alone.
var yarnWorkloads = []workload{
	onYARN(workload{name: "yarn-tiny", input: oneLineInput}, "wordcount", 1),
	onYARN(workload{name: "yarn-wordcount", input: textInput}, "wordcount", runtime.GOMAXPROCS(0)),
	onYARN(workload{name: "yarn-terasort", input: rowsInput, binaryRows: true, ordered: true}, "terasort", runtime.GOMAXPROCS(0)),
}

// onYARN completes a workload that is one of Hadoop's examples.
func onYARN(w workload, example string, reducers int) workload {
	w.store = func(b *bench) string {
		if b.examplesJar == "" {
			return ""
		}
		return b.hdfs
	}
	w.fetch = fetchFromHDFS
	w.programs = []program{
		withArguments(func(_ *bench, j job) []string { return []string{example, j.in, remoteOutput(j), "--runner", "yarn"} }),
		{name: hadoop, prepare: func(_ context.Context, b *bench, j job) ([]string, error) {
			return slices.Concat([]string{"hadoop", "jar", b.examplesJar, example}, mapReduceOptions,
				[]string{fmt.Sprint("-Dmapreduce.job.reduces=", reducers), j.in, remoteOutput(j)}), nil
		}},
	}
	return w
}

var mapReduceOptions = []string{
	"-Dmapreduce.framework.name=yarn",
	"-Dmapreduce.client.completion.pollinterval=50",
	"-Dmapreduce.client.progressmonitor.pollinterval=50",
	"-Dmapreduce.task.io.sort.mb=256",                            // so that a block is spilled once
	"-Dmapreduce.terasort.output.replication=${dfs.replication}", // as ours, where Hadoop would keep one copy
}

// remoteOutput lies beside the input, and is removed with it.
func remoteOutput(j job) string { return j.in + "-out" }

func fetchFromHDFS(ctx context.Context, j job) error {
	// MapReduce's master outlives its job by five seconds, and would be in the next one's way.
	time.Sleep(5 * time.Second)
	if err := runIn(ctx, "", "hadoop", "fs", "-get", remoteOutput(j), j.out); err != nil {
		return err
	}
	return runIn(ctx, "", "hadoop", "fs", "-rm", "-r", "-skipTrash", remoteOutput(j))
}
