package jobfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	"github.com/rddbatch/rddbatch/rdd"
)

// sampleColumns declare the samples in formats that have no types.
var sampleColumns = map[string]string{
	"notes": `{id: int, note: string, ok: bool, ratio: float, price: "decimal(5,2)", day: date, ts: timestamp}`,
	"nested": `{id: int, tags: list<string>, codes: list<int>, addr: "struct<city string, geo struct<lat float, lon float>>",
  attrs: "map<string,int>", items: "list<struct<sku string, qty int>>", points: "list<struct<x int>>", grid: list<list<int>>}`,
}

// The rows of NAME.anything are in NAME.jsonl. A job copies each sample to Parquet,
// and DuckDB compares that with those rows, read as the copy's types.
func TestFilesOfOtherWritersReadAsTheirRows(t *testing.T) {
	dir, err := filepath.Abs("../../../shared/formats/tables")
	check(t, err)
	samples, err := fs.Glob(os.DirFS(dir), "*")
	if err != nil || samples == nil {
		t.Skip("the samples are not beside the repository")
	}
	db := duckdbtest.Open(t)
	for _, sample := range slices.DeleteFunc(samples, func(name string) bool { return strings.HasSuffix(name, ".jsonl") }) {
		name, _, _ := strings.Cut(sample, ".")
		copied, columns := t.TempDir()+"/copy.parquet", "{}"
		if suffix := filepath.Ext(sample); suffix == ".csv" || suffix == ".json" {
			columns = sampleColumns[name]
		}
		_, err := tryJob(t, rdd.Config{SplitSize: 2000}, false,
			fmt.Sprintf("from: {path: %q, columns: %s}\nto: {path: %q, single_file: true}", dir+"/"+sample, columns, copied))
		check(t, err)
		got := "from " + duckdbtest.Quote(copied)
		want := got + " where false"
		if name != "empty" {
			want = expectedRows(db.Query("describe "+got), dir+"/"+name+".jsonl")
		}
		if name == "nested" || name == "events" {
			const sorted = "select * replace (list_sort(map_entries(attrs)) as attrs) from (%s)" // a map's keys have no order
			got, want = fmt.Sprintf(sorted, got), fmt.Sprintf(sorted, want)
		}
		if odd := db.Query(fmt.Sprintf("(%s except all %s) union all (%[2]s except all %[1]s) order by id limit 2", got, want)); len(odd) > 0 {
			t.Errorf("%s: %q", sample, odd)
		}
	}
}

// expectedRows returns SQL that reads JSON lines as the described columns. It fails
// on a field that is not among them.
func expectedRows(described [][]string, file string) string {
	var values []string
	for _, c := range described {
		name, kind := c[0], c[1]
		value := fmt.Sprintf("cast(json->>'%s' as %s)", name, kind)
		switch {
		case kind == "BLOB":
			value = fmt.Sprintf("unhex(json->>'%s')", name)
		case kind == "JSON":
			value = fmt.Sprintf("nullif(json->'%s', 'null')", name)
		case strings.ContainsAny(kind, "[(") && !strings.HasPrefix(kind, "DECIMAL"):
			value = fmt.Sprintf("cast(json->'%s' as %s)", name, kind)
		}
		values = append(values, value+" as "+name)
	}
	return fmt.Sprintf("select %s from read_ndjson_objects(%s) where if(len(json_keys(json)) = %d, true, error('a column is missing'))",
		strings.Join(values, ", "), duckdbtest.Quote(file), len(described))
}

func TestFiltersSkipRowGroups(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	duckdbtest.Open(t).Query("copy (select range as id from range(20480)) to '" + dir + "/in.parquet' (row_group_size 2048)")
	script := Script{Text: "from: in.parquet\nsteps: [{select: {n: id}}, {where: n between 5000 and 5009}]\nchecks: count(*) = 10\nto: out"}
	s, err := rdd.NewSession(rdd.Config{})
	check(t, err)
	defer s.Close()
	if summary, err := Run(t.Context(), s, script, Streams{}); err != nil || !strings.HasPrefix(summary, "Read 2048 rows") {
		t.Error(summary, err)
	}
}
