package jobfile

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	"github.com/rddbatch/rddbatch/rdd"
)

// keyedRows makes rows whose keys rise, are scattered or are few, of several types and with nulls.
const keyedRows = `create table facts as select i as id, i // 3 * 7 - 5000 as rising,
	if(hash(i, 1) % 9 = 0, null, (hash(i, 2) % 20000)::bigint) as scattered, (hash(i, 3) % 40)::int as few,
	(hash(i // 4) >> 2)::bigint as far, date '2020-01-01' + (i // 50)::int as day,
	if(i // 3000 = 2, null, 'n' || hash(i, 4) % 500) as name, (hash(i, 5) % 900)::decimal(9, 2) as price, range(i % 5) as list
	from range(20000) t(i)`

// newKeyedFiles returns DuckDB with the table facts, and the files in which it has written that.
func newKeyedFiles(t *testing.T) (o oracle, files []string) {
	o = oracle{duckdbtest.Open(t), t.TempDir()}
	t.Chdir(o.dir)
	o.Query("set threads = 1; " + keyedRows)
	for i, options := range []string{
		"row_group_size 2048", "dictionary_size_limit 1, compression uncompressed", "dictionary_size_limit 100000", "parquet_version v2, row_group_size 8192",
	} {
		files = append(files, fmt.Sprintf("facts%d.parquet", i))
		o.Query(fmt.Sprintf("copy facts to '%s/%s' (%s)", o.dir, files[i], options))
	}
	return o, files
}

// randomKeys makes a table and a file with some keys of facts, and returns their columns.
func (o oracle) randomKeys(random *rand.Rand, name string) (keys string) {
	keys = pick(random, "rising", "scattered", "few", "far", "day", "name", "price", "few, name", "rising, scattered")
	some := pick(random, "false", "hash(id) % 300 = 0", "hash(id) % 7 = 0", "id between 9000 and 9400", "id < 15000")
	facts := pick(random, "facts", "facts", "(select * replace (few::bigint as few, scattered::int as scattered, price::decimal(12, 3) as price) from facts)")
	rows := fmt.Sprintf("select %s, min(id) as %s_id from %s where %s group by all", keys, name, facts, some)
	o.Query(fmt.Sprintf("create or replace table %s as (%s)%s; copy %[1]s to '%[4]s/%[1]s.parquet'", name, rows, pick(random, "", "", " union all ("+rows+" order by all limit 2)"), o.dir))
	return keys
}

// lines returns the result of a query as a job prints it.
func (o oracle) lines(sql string) string {
	var text strings.Builder
	for _, row := range o.Query(sql) {
		text.WriteString(strings.ReplaceAll(strings.Join(row, ","), "NULL", "") + "\n")
	}
	return text.String()
}

// randomJoin makes a right side of the given name, and returns a step and the SQL that join it.
func (o oracle) randomJoin(random *rand.Rand, name string) (step, sql string) {
	keys, kind := o.randomKeys(random, name), pick(random, "inner", "inner", "inner", "semi", "semi", "left", "anti")
	return fmt.Sprintf("{join: %s, by: [%s], kind: %s}", name, keys, kind), fmt.Sprintf("%s join %s using (%s)", kind, name, keys)
}

func TestScansThatJoinsFilterGiveDuckDBsAnswers(t *testing.T) {
	o, files := newKeyedFiles(t)
	for seed := range 80 * *moreSeeds {
		random := rand.New(rand.NewPCG(seed, 8))
		where := pick(random, "id >= 0", "few > 10", "name like '%1%' or price > 800", "1000 // (few + 1) > 30")
		first, firstSQL := o.randomJoin(random, "a")
		second, secondSQL := o.randomJoin(random, "b")
		steps := []string{"{where: " + where + "}", first, second}
		random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		job := fmt.Sprintf("inputs: {a: a.parquet, b: b.parquet}\nfrom: %s\nsteps: [%s, {select: [id, name, price, {first: len(list)}]}, {sort: id}]\nto: {path: '-', format: csv, header: false}",
			pick(random, files...), strings.Join(steps, ", "))
		want := o.lines(fmt.Sprintf("select id, facts.name, facts.price::varchar, len(list) from (from facts where %s) facts %s %s order by id", where, firstSQL, secondSQL))
		got, err := tryJob(t, rdd.Config{Cores: 2, SplitSize: pick[int64](random, 0, 100_000)}, false, job)
		if err != nil || got != want {
			t.Fatalf("seed %d: %d bytes, not %d: %v\n%s\ngot %.100q\nwant %.100q", seed, len(got), len(want), err, job, got, want)
		}
	}
}

// damage spoils some column chunks of a file, which shows whether they are read.
func (o oracle) damage(t *testing.T, file, chunks string) {
	data, err := os.ReadFile(file)
	check(t, err)
	for _, chunk := range o.Query(fmt.Sprintf("select data_page_offset from parquet_metadata('%s/%s') where %s", o.dir, file, chunks)) {
		var at int
		_, err := fmt.Sscan(chunk[0], &at)
		check(t, err)
		copy(data[at:], "damage")
	}
	writeFile(t, file, string(data))
}

func TestAJoinSparesTheScanWhatItWouldDrop(t *testing.T) {
	o, files := newKeyedFiles(t)
	o.damage(t, files[0], "row_group_id = 0 and path_in_schema = 'id' or row_group_id = 4 and path_in_schema = 'far'")
	writeFile(t, "keys.csv", "id\n3000\n19000\n")
	job := "inputs: {keys: {path: keys.csv, columns: {id: int}}}\nfrom: %s\nsteps: [{join: keys, by: id, kind: %s}, {aggregate: {n: count(far)}}]\nto: {path: '-', format: csv}"
	if got := mustRun(t, fmt.Sprintf(job, files[0], "semi")); got != "n\n2\n" {
		t.Errorf("got %q", got)
	}
	if _, err := tryJob(t, rdd.Config{}, false, fmt.Sprintf(job, files[0], "anti")); err == nil {
		t.Error("the damage is not noticed when all is read")
	}
	withNoSideSmall(t)
	job = "from: {path: keys.csv, columns: {id: int}}\nsteps: [{join: %s, by: id, kind: %s}, {aggregate: {n: count(far)}}]\nto: {path: '-', format: csv}"
	for _, kind := range []string{"inner", "left"} {
		if got := mustRun(t, fmt.Sprintf(job, files[0], kind)); got != "n\n2\n" {
			t.Errorf("with the keys on the left of a join of kind %s: got %q", kind, got)
		}
	}
}
