package jobfile

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	"github.com/rddbatch/rddbatch/rdd"
)

var moreSeeds = flag.Uint64("seeds", 1, "try this many times as many random jobs")

func TestRandomJobsGiveDuckDBsAnswers(t *testing.T) {
	o := newOracle(t, 4500)
	for seed := range 60 * *moreSeeds {
		config := rdd.Config{Cores: 2, SplitSize: []int64{0, 40_000, 3000}[seed%3]}
		if seed%10 == 9 {
			config.Workers = 2
		}
		o.try(t, seed, config)
	}
}

func TestRandomJobsGiveDuckDBsAnswersWhenSpilling(t *testing.T) {
	o, config := newOracle(t, 60_000), rdd.Config{Cores: 1, Memory: 16 << 20}
	for seed := range 4 * *moreSeeds {
		o.try(t, 1000+seed, config)
	}
	config.TempDir = "small/csv/p=0/data.csv/no-folder"
	job := "from: big/parquet\nsteps: [{sort: s}]\nto: out"
	if _, err := tryJob(t, config, false, job); err == nil || !strings.Contains(err.Error(), "cannot spill") {
		t.Errorf("these rows are too few to spill: %v", err)
	}
}

// inputColumns are those of the inputs big and small. Folders give p.
var inputColumns = []modelColumn{
	{"id", "int"}, {"k", "int"}, {"s", "string"}, {"f", "float"}, {"x", "extreme"}, {"n", "huge"}, {"d", "decimal"},
	{"ts", "timestamp"}, {"l", "list"}, {"w", "string"}, {"p", "string"},
}

const (
	declared    = `{id: int, k: int, s: string, f: float, x: float, n: int, d: "decimal(12,2)", ts: timestamp, l: list<int>, w: string, p: string}`
	declaredSQL = `{id: bigint, k: bigint, s: varchar, f: double, x: double, n: bigint, d: 'decimal(12,2)', ts: timestamptz, l: 'bigint[]', w: varchar, p: varchar}`
)

var tableFormats = []string{"csv", "tsv", "jsonl", "json", "parquet", "avro"}

// An oracle is DuckDB, with the same inputs as the working directory has.
type oracle struct {
	*duckdbtest.DB
	dir string
}

func newOracle(t *testing.T, rows int) oracle {
	o := oracle{duckdbtest.Open(t), t.TempDir()}
	t.Chdir(o.dir)
	o.Query("set threads = 1; set timezone = 'Europe/Berlin'")
	o.addInput(t, "big", rows)
	o.addInput(t, "small", 24)
	return o
}

// addInput makes a table, and copies in three folders in each format. DuckDB
// writes all but Avro.
func (o oracle) addInput(t *testing.T, name string, rows int) {
	random := rand.New(rand.NewPCG(uint64(rows), 0))
	var lines strings.Builder
	for id := range rows {
		check(t, json.NewEncoder(&lines).Encode(randomRow(random, id, rows)))
	}
	writeFile(t, name+".jsonl", lines.String())
	o.Query(fmt.Sprintf("create table %s as select *, id as _o from read_json('%s/%[1]s.jsonl', columns = %[3]s)", name, o.dir, declaredSQL))
	for format, options := range map[string]string{
		"csv": "csv", "tsv": "csv, delimiter '\t'", "jsonl": "json", "json": "json, array", "parquet": "parquet, row_group_size 2048",
	} {
		for p := range 3 {
			folder, list := fmt.Sprintf("%s/%s/%s/p=%d", o.dir, name, format, p), "l"
			if strings.HasPrefix(options, "csv") {
				list = "to_json(l)"
			}
			check(t, os.MkdirAll(folder, 0o755))
			o.Query(fmt.Sprintf("copy (select * exclude (p, _o) replace (%s as l) from %s where p = '%d' order by id) to '%s/data.%s' (format %s)",
				list, name, p, folder, format, options))
		}
	}
	mustRun(t, fmt.Sprintf("from: %s/parquet\nto: {path: %[1]s/avro, format: avro, partition_by: p}", name))
}

func randomRow(random *rand.Rand, id, rows int) map[string]any {
	clockChange := pick(random, time.Date(2026, 3, 29, 1, 0, 0, 0, time.UTC), time.Date(2026, 10, 25, 1, 0, 0, 0, time.UTC))
	row := map[string]any{
		"k":  pick(random, 3, 3, 3, random.IntN(12), random.IntN(rows)),
		"s":  pick(random, "", "a", "b,\"c\"", "é", "É", "日本\t語", "😀", " x ", "1,2,3\n4,5,6", "back\\slash", "NULL", "007", fmt.Sprint(random.IntN(rows))),
		"f":  float64(random.IntN(400)-200) / 4,
		"x":  pick[any](random, 0, 5e-324, -1.7976931348623157e308, 0.1, "NaN", "Infinity", random.NormFloat64()),
		"n":  pick(random, -1<<63, 1<<63-1, 0, 1<<53+1),
		"d":  pick(random, "9999999999.99", "-0.01", fmt.Sprintf("%d.%02d", random.IntN(300), random.IntN(100))),
		"ts": clockChange.Add(time.Duration(random.IntN(600)-300) * 10 * time.Minute).Format(time.RFC3339),
		"l":  []any{id % 5, nil, 7}[:random.IntN(4)],
	}
	for _, c := range inputColumns {
		if random.IntN(10) == 0 {
			row[c.name] = nil
		}
	}
	row["id"], row["p"], row["w"] = id, fmt.Sprint(3*id/rows), strings.Repeat(fmt.Sprint(id%9), 1+rows/300)
	return row
}

// A modelOutput is where the rows of a pipeline go.
type modelOutput struct {
	*pipeline
	path, format, folders string
}

// try runs the job that a seed gives.
func (o oracle) try(t *testing.T, seed uint64, config rdd.Config) {
	random := rand.New(rand.NewPCG(seed, 7))
	main := &pipeline{random: random, sql: "big", columns: slices.Clone(inputColumns), ordered: true, names: new(int)}
	if main.grow(1 + random.IntN(5)); seed%4 == 3 {
		main.crowdLimit()
	}
	source := func(name string) string {
		return fmt.Sprintf("path: %s/%s, columns: %s", name, pick(random, tableFormats...), declared)
	}
	job := fmt.Sprintf("timezone: Europe/Berlin\ninputs:\n  big: {%s}\n  small: {%s}\nfrom: big\nsteps:\n  - %s\nchecks: %s\noutputs:\n",
		source("big"), source("small"), strings.Join(main.steps, "\n  - "), o.checks(main))
	outputs := make([]modelOutput, pick(random, 1, 1, 2, 3))
	for i := range outputs {
		out := modelOutput{pipeline: main.fork(), path: fmt.Sprintf("%s/out/%d", o.dir, i), format: pick(random, tableFormats...)}
		out.grow(random.IntN(3))
		job += fmt.Sprintf("  - {path: %q, format: %s, steps: [%s], checks: %s%s}\n", out.path, out.format, strings.Join(out.steps, ", "), o.checks(out.pipeline), out.layout())
		outputs[i] = out
	}
	job = strings.ReplaceAll(job, "<small>", source("small"))
	defer os.RemoveAll("out")
	if _, err := tryJob(t, config, false, job); err != nil {
		t.Errorf("seed %d: %v\n%s", seed, err, job)
		return
	}
	for i, out := range outputs {
		if differences := o.compare(t, out); len(differences) > 0 {
			t.Errorf("seed %d, output %d: %q\n%s", seed, i, differences, job)
		}
	}
}

// checks returns some that hold only if they see each row exactly once.
func (o oracle) checks(p *pipeline) string {
	call := pick(p.random, "", "count(*)", "count(*)", "count(distinct "+pick(p.random, p.of()...)+")")
	if call == "" {
		return "[]"
	}
	return fmt.Sprintf("[%s = %s]", call, o.Query("select " + call + " from " + p.sql)[0][0])
}

// layout chooses how the rows are spread over files.
func (out *modelOutput) layout() string {
	switch out.random.IntN(5) {
	case 0:
		return ", single_file: true"
	case 1:
		return ", file_size: 100KB"
	case 2:
		if name := pick(out.random, "p", "f"); out.kindOf(name) != "" && len(out.columns) > 1 {
			out.folders, out.ordered = name, false
			return ", partition_by: " + name
		}
	}
	return ""
}

// compare has DuckDB read an output, and returns some rows that differ from its own.
func (o oracle) compare(t *testing.T, out modelOutput) [][]string {
	o.Query("create or replace table want as select " + out.all() + " from " + out.sql + " order by _o")
	o.Query("create or replace table got as from want limit 0")
	files := []string{out.path}
	if info, err := os.Stat(out.path); err != nil || info.IsDir() {
		files, _ = filepath.Glob(out.path + "/part-*")
		nested, _ := filepath.Glob(out.path + "/*/part-*")
		files = append(files, nested...)
	}
	if len(files) > 0 && out.format == "avro" {
		mustRun(t, fmt.Sprintf("from: {path: %s, format: avro}\nto: {path: %[1]s.parquet, single_file: true}", out.path))
		files, out.format = []string{out.path + ".parquet"}, "parquet"
	}
	if len(files) > 0 {
		o.Query("insert into got by name from " + o.reader(out, files))
	}
	place := "0"
	if out.ordered {
		place = "rowid"
	}
	difference := func(a, b string) string {
		return fmt.Sprintf("(select '%s', * from (select %s, * from %[1]s except all select %[2]s, * from %[3]s) order by all limit 2)", a, place, b)
	}
	return o.Query(difference("got", "want") + " union all " + difference("want", "got"))
}

func (o oracle) reader(out modelOutput, files []string) string {
	var types []string
	for _, c := range o.Query("describe want") {
		if c[0] != out.folders {
			types = append(types, fmt.Sprintf("%s: '%s'", c[0], c[1]))
		}
	}
	list := "['" + strings.Join(files, "', '") + "'], hive_types_autocast = false"
	columns := ", columns = {" + strings.Join(types, ", ") + "})"
	switch out.format {
	case "parquet":
		return "read_parquet(" + list + ")"
	case "jsonl", "json":
		return "read_json(" + list + columns
	}
	delimiter := map[string]string{"csv": ",", "tsv": "\t"}[out.format]
	return "read_csv(" + list + `, auto_detect = false, header = true, quote = '"', escape = '"', allow_quoted_nulls = false, delim = '` + delimiter + "'" + columns
}
