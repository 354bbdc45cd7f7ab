package jobfile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

// Some splits keep no rows, some too few for a piece, and some all.
func TestOneFileIsTheSameFromPieces(t *testing.T) {
	defer func(gathered int64, piece int) { leastGathered, leastPiece = gathered, piece }(leastGathered, leastPiece)
	leastGathered, leastPiece = 0, 2000
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	var file strings.Builder
	for id := range 5000 {
		fmt.Fprintf(&file, "%d,%s,\"[%d,null]\"\n", id, pick(random, "", `""`, "a", `"b,c"`, fmt.Sprint("d", id)), id%7)
	}
	writeFile(t, "in.csv", "id,word,list\n"+file.String())
	run := func(cores int, dry bool, job string) string {
		printed, err := tryJob(t, rdd.Config{SplitSize: 8000, Cores: cores}, dry, job)
		check(t, err)
		return printed
	}
	writeFile(t, "small.csv", "word\na\n")
	for _, start := range []string{"from: in.csv\nsteps: [{limit: 4000}, ", "from: small.csv\nsteps: ["} {
		if plan := run(2, true, start+"{set: {n: length(word)}}]\nto: '-'"); strings.Contains(plan, "gather") {
			t.Errorf("one partition is gathered:\n%s", plan)
		}
	}
	for _, where := range []string{"true", "id < 0", "id = 4000", "id // 1000 in (1, 3) or id % 300 = 299", "id < 3 or id > 2000"} {
		from := "from: {path: in.csv, columns: {id: int, list: list<int>}}\nsteps:\n  - where: " + where + "\n"
		for _, format := range []string{"csv", "jsonl", "json"} {
			job := from + "to: {path: '-', format: " + format + "}"
			if got, want := run(2, false, job), run(1, false, job); got != want || !strings.Contains(run(2, true, job), "gather") {
				t.Errorf("%s as %s: got %.200q, want %.200q", where, format, got, want)
			}
		}
		for _, name := range []string{"out.parquet", "out.avro"} {
			run(2, false, from+"to: {path: "+name+", single_file: true, mode: replace}")
			if got, want := run(1, false, "from: "+name+"\nto: {path: '-', format: csv}"), run(1, false, from+"to: '-'"); got != want {
				t.Errorf("%s as %s: got %.200q, want %.200q", where, name, got, want)
			}
		}
	}
}
