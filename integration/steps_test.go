//go:build linux

package integration

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var stepInput = flag.Int("step-input", 300, "the MB of input on which each step must keep to its memory")

// writeEvents writes rows in which the key 0 has nine of ten, and returns how many.
// Each tenth row has its own id as its key.
func writeEvents(t *testing.T, name string) (rows int) {
	t.Helper()
	file, err := os.Create(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	w := bufio.NewWriterSize(file, 1<<20)
	size, _ := w.WriteString("id,key,shard,ts,tags,text\n")
	for ; size < *stepInput<<20 || rows%10_000 != 0; rows++ {
		key, noise := 0, uint64(rows)*0x9e3779b97f4a7c15
		if rows%10 == 9 {
			key = rows
		}
		n, _ := fmt.Fprintf(w, "%d,%d,%d,2026-03-01 %02d:%02d:00,\"[1,2]\",%016x%016x%016x and some words that every row has alike\n",
			rows, key, rows%10_000, rows%24, rows%60, noise, noise*noise, noise*noise*noise)
		size += n
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestEachStepKeepsToItsMemory(t *testing.T) {
	dir := t.TempDir()
	rows := writeEvents(t, dir+"/events.csv")
	const inputs = `
inputs:
  events: {path: events.csv, columns: {id: int, key: int, shard: int, ts: timestamp, tags: list<int>, text: string}}
  others: {path: events.csv, columns: {id: int}, steps: [{select: [id, {other: text}]}]}
from: events
`
	for name, c := range map[string]struct {
		steps, to, rest string
		rows            int
	}{
		"row by row": {steps: "{where: id >= 0}, {set: {u: upper(text)}}, {explode: tags}, {drop: text}, {union: others}", rows: 3 * rows},
		"group":      {steps: "{group: text, aggregate: {n: count(*), most: max(ts)}}", rows: rows},
		"hot group":  {steps: "{group: key, aggregate: {n: count(distinct text), m: median(id), f: first(text order by ts)}}", rows: rows/10 + 1},
		"keep":       {steps: "{keep_last: {per: id, order: ts}}", to: "format: parquet", rows: rows},
		"hot keep":   {steps: "{keep_first: {per: key, order: text, rows: 1000000000}}", rows: rows},
		"hot window": {steps: "{window: {per: key, set: {n: count(*), most: max(text)}}}, {drop: most}", rows: rows},
		"hot visits": {steps: "{sessionize: {per: key, time: ts, gap: 1m, as: visit}}", to: "format: avro", rows: rows},
		"hot left":   {steps: "{lookup: others, by: {key: id}}", rows: rows},
		"hot right":  {steps: "{select: {key: id}}, {join: events, by: key, kind: full}", rows: 2*rows - rows/10 - 1},
		"sort":       {steps: "{sort: [key, text]}, {limit: 1000000000}", rows: rows},
		"partitions": {to: "format: parquet, partition_by: shard", rows: rows},
		"bad rows":   {steps: "{set: {x: 1 // (id % 4)}}", rest: "bad_rows: {max: 25%, save: rejects}", rows: rows * 3 / 4},
	} {
		t.Run(name, func(t *testing.T) {
			job := fmt.Sprintf("%ssteps: [%s]\nchecks: count(*) = %d\nto: {path: out, %s}\n%s", inputs, c.steps, c.rows, cmp.Or(c.to, "format: csv"), c.rest)
			if err := os.WriteFile(dir+"/job.yaml", []byte(job), 0o644); err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(dir + "/out")
			if peak := peakMemory(t, dir, `ulimit -n 64; exec "$0" run job.yaml --quiet --memory 128MB --temp-dir .`); peak > 224<<20 {
				t.Errorf("it peaked at %d MB", peak>>20)
			}
			if folders, _ := filepath.Glob(dir + "/out/shard=*"); strings.Contains(c.to, "shard") && len(folders) != 10_000 {
				t.Errorf("it wrote %d folders", len(folders))
			}
		})
	}
}
