package sinktest

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// files maps paths to contents.
type files map[string]string

// A write is what a job puts in one output, a task for each file.
type write struct {
	output  string
	options []sink.Option
	files   files // partition folders are of the column p
}

// A scenario is a job, what is there before it, and what must be there after it.
// Paths are relative to a root, and RUN and JOB stand for generated names.
type scenario struct {
	name          string
	before, after files
	writes        []write

	// swaps says that a store that can rename shows no mix even without a marker.
	swaps bool
}

func options(list ...sink.Option) []sink.Option { return list }

var (
	byP      = sink.PartitionBy("p")
	twoParts = files{"part-0.csv": "new 0", "part-1.csv": "new 1"}
	oldOut   = files{"out/_SUCCESS": "", "out/part-0.csv": "old 0", "out/part-2.csv": "old 2"}
	newOut   = files{"out/_SUCCESS": "", "out/part-0.csv": "new 0", "out/part-1.csv": "new 1"}
	oldTable = files{"t/_SUCCESS": "", "t/p=1/part-0.csv": "old 1", "t/p=1/part-5.csv": "old 15", "t/p=2/part-0.csv": "old 2"}
)

var scenarios = []scenario{
	{name: "fail", swaps: true, writes: []write{{"out", nil, twoParts}}, after: newOut},
	{name: "replace", swaps: true, before: oldOut, writes: []write{{"out", options(sink.Replace), twoParts}}, after: newOut},
	{
		name: "replace with nothing", swaps: true, before: oldOut,
		writes: []write{{"out", options(sink.Replace), nil}}, after: files{"out/_SUCCESS": ""},
	},
	{
		name: "skip_if_done", swaps: true, before: files{"out/part-0.csv": "partial"},
		writes: []write{{"out", options(sink.SkipIfDone), twoParts}}, after: newOut,
	},
	{
		name: "append", before: oldOut,
		writes: []write{{"out", options(sink.Append), twoParts}},
		after:  union(oldOut, files{"out/part-RUN-0.csv": "new 0", "out/part-RUN-1.csv": "new 1", "out/_appended/v1-JOB": ""}),
	},
	{
		name: "append to partitions", before: oldTable,
		writes: []write{{"t", options(sink.Append, byP), files{"p=1/part-0.csv": "new 1", "p=3/part-0.csv": "new 3"}}},
		after:  union(oldTable, files{"t/p=1/part-RUN-0.csv": "new 1", "t/p=3/part-RUN-0.csv": "new 3", "t/_appended/v1-JOB": ""}),
	},
	{
		name: "replace_partitions", before: oldTable,
		writes: []write{{"t", options(sink.ReplacePartitions, byP), files{"p=1/part-0.csv": "new 1", "p=3/part-0.csv": "new 3"}}},
		after:  files{"t/_SUCCESS": "", "t/p=1/part-0.csv": "new 1", "t/p=2/part-0.csv": "old 2", "t/p=3/part-0.csv": "new 3"},
	},
	{
		name: "one partition as the output", swaps: true, before: files{"t/p=1/_SUCCESS": "", "t/p=1/part-0.csv": "old"},
		writes: []write{{"t/p=1", options(sink.Replace), files{"part-0.csv": "new"}}},
		after:  files{"t/p=1/_SUCCESS": "", "t/p=1/part-0.csv": "new"},
	},
	{
		name: "single file", swaps: true, before: files{"one.csv": "old"},
		writes: []write{{"one.csv", options(sink.Replace, sink.SingleFile()), files{"part-0.csv": "new"}}},
		after:  files{"one.csv": "new"},
	},
	{
		name: "two outputs", swaps: true, before: union(oldOut, files{"more/_SUCCESS": "", "more/part-0.csv": "old"}),
		writes: []write{{"out", options(sink.Replace), twoParts}, {"more", options(sink.Replace), files{"part-0.csv": "new"}}},
		after:  union(newOut, files{"more/_SUCCESS": "", "more/part-0.csv": "new"}),
	},
}

func union(a, b files) files {
	both := files{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

// within returns the files that are the output or lie in it.
func (f files) within(output string) files {
	inside := files{}
	for name, content := range f {
		if name == output || strings.HasPrefix(name, output+"/") {
			inside[name] = content
		}
	}
	return inside
}

func (f files) hasJournal() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(f)), func(name string) bool { return path.Ext(name) == ".journal" })
}

// run runs a job as a driver and its tasks would.
func run(ctx context.Context, resolver source.Resolver, root string, writes []write) error {
	var outputs []sink.Output
	for _, w := range writes {
		output, err := sink.NewOutput(root+"/"+w.output, w.options...)
		if err != nil {
			return err
		}
		outputs = append(outputs, output)
	}
	commit, err := sink.Begin(ctx, resolver, outputs...)
	if err != nil {
		return err
	}
	defer commit.Abort()
	if err := commit.Identify(ctx, []byte("the job")); err != nil {
		return err
	}
	var receipts []sink.Receipt
	for i, w := range writes {
		for task, name := range slices.Sorted(maps.Keys(w.files)) {
			receipt, err := runTask(commit.Context(), resolver, commit.Stage(i), task, name, w.files[name])
			if err != nil {
				return err
			}
			receipts = append(receipts, receipt)
		}
	}
	return commit.Publish(ctx, receipts)
}

func runTask(ctx context.Context, resolver source.Resolver, stage sink.Stage, task int, name, content string) (sink.Receipt, error) {
	attempt, err := stage.Open(ctx, resolver, task)
	if err != nil {
		return sink.Receipt{}, err
	}
	defer attempt.Abort()
	var partition []string
	if value, ok := strings.CutPrefix(path.Dir(name), "p="); ok {
		partition = []string{value}
	}
	file, err := attempt.Create(path.Base(name), partition...)
	if err == nil {
		_, err = io.WriteString(file, content)
	}
	if err != nil {
		return sink.Receipt{}, err
	}
	return attempt.Finish()
}
