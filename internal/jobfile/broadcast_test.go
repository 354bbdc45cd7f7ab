package jobfile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/rdd"
)

func TestWhichSidesAreBroadcast(t *testing.T) {
	side := func(megabytes int64, columns int) joinSide {
		return (&relation{width: 16, bytes: megabytes << 20}).asSide(columns)
	}
	filtered := func(megabytes int64, columns int) joinSide {
		return (&relation{width: 16, bytes: megabytes << 20, inputs: []*relation{{tested: 2}}}).asSide(columns)
	}
	for _, c := range []struct {
		name        string
		rule        broadcastRule
		kind        table.JoinKind
		left, right joinSide
		want        table.Side
	}{
		{"a right half as large", cautiously, table.Left, side(400, 1), side(200, 16), table.RightSide},
		{"the keys of a table like the left", cautiously, table.Anti, side(1000, 16), side(1000, 1), table.RightSide},
		{"two like tables", cautiously, table.Inner, side(1000, 2), side(1000, 2), table.NeitherSide},
		{"too many bytes", cautiously, table.Inner, side(100_000, 16), side(1000, 5), table.NeitherSide},
		{"a left half as large", cautiously, table.Inner, side(200, 16), side(400, 16), table.LeftSide},
		{"the same, with its lone rows", cautiously, table.Left, side(200, 16), side(400, 16), table.NeitherSide},
		{"a far smaller left", cautiously, table.Left, side(20, 16), side(400, 16), table.LeftSide},
		{"a left that is filtered", cautiously, table.Semi, filtered(400, 4), side(400, 4), table.LeftSide},
		{"the same, but maybe too large", cautiously, table.Inner, filtered(2000, 4), side(200, 16), table.RightSide},
		{"two like tables, in any order", tentatively(1<<30, true), table.Inner, side(1000, 4), side(1000, 4), table.RightSide},
		{"the same, by text", tentatively(1<<30, false), table.Inner, side(1000, 4), side(1000, 4), table.NeitherSide},
	} {
		if got := c.rule.choose(c.kind, c.left, c.right); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func withNoSideSmall(t *testing.T) {
	usual := smallSide
	t.Cleanup(func() { smallSide = usual })
	smallSide = 0
}

func TestSmallLeftSidesGiveDuckDBsAnswers(t *testing.T) {
	withNoSideSmall(t)
	o, files := newKeyedFiles(t)
	for seed := range 80 * *moreSeeds {
		random := rand.New(rand.NewPCG(seed, 9))
		keys, kind := o.randomKeys(random, "a"), pick(random, "inner", "inner", "left", "left", "semi", "anti")
		partner := map[bool]string{true: "a_id", false: "id"}[kind == "semi" || kind == "anti"]
		joined := fmt.Sprintf("a %s join (from facts where few != 7) using (%s)", kind, keys)
		rest, sql := fmt.Sprintf("{select: [a_id, {b: %s}]}, {sort: [a_id, b]}", partner), fmt.Sprintf("select a_id, %s from %s", partner, joined)
		if random.IntN(2) == 0 {
			rest = fmt.Sprintf("{group: [a_id], aggregate: {n: count(*), b: sum(%s)}}, {sort: a_id}", partner)
			sql = fmt.Sprintf("select a_id, count(*), sum(%s) from %s group by 1", partner, joined)
		}
		job := fmt.Sprintf("inputs: {b: {path: %s, steps: [{where: few != 7}]}}\nfrom: a.parquet\nsteps: [{join: b, by: [%s], kind: %s}, %s]\nto: {path: '-', format: csv, header: false}",
			pick(random, files...), keys, kind, rest)
		want := o.lines(sql + " order by all")
		got, err := tryJob(t, rdd.Config{Cores: 2, SplitSize: pick[int64](random, 0, 100_000)}, false, job)
		if err != nil || got != want {
			t.Fatalf("seed %d: %d bytes, not %d: %v\n%s\ngot %.100q\nwant %.100q", seed, len(got), len(want), err, job, got, want)
		}
	}
}

// likeTables joins a file with itself, which only a tentative rule broadcasts.
const likeTables = `
inputs: {other: {path: in.csv, columns: {k: int}, steps: [%s, {select: [k, word]}]}}
from: {path: in.csv, columns: {k: int}}
steps: [{join: other, by: k}, %s]
to: {path: "-", format: csv, header: false}`

func TestOnlyAnUnusedOrderFollowsTheMemory(t *testing.T) {
	withNoSideSmall(t)
	t.Chdir(t.TempDir())
	writeFile(t, "in.csv", "k,words\n1,a\n")
	for rest, want := range map[string]bool{
		"{aggregate: {n: count(word)}}": true,
		"{where: k > 0}, {set: {w: upper(word)}}, {group: [k], aggregate: {n: max(w), m: median(k)}}": true,
		"{aggregate: {n: first(word)}}":                                  false,
		"{aggregate: {n: \"arg_min(word, k)\"}}":                         false,
		"{aggregate: {n: list(word order by k)}}":                        false,
		"{limit: 1}, {aggregate: {n: max(word)}}":                        false,
		"{keep_first: {per: k, order: k}}, {aggregate: {n: max(word)}}":  false,
		"{select: [word]}, {pipe: head -1}, {aggregate: {n: max(word)}}": false,
		"{select: [k, word]}":                                            false,
	} {
		plan, err := tryJob(t, rdd.Config{}, true, fmt.Sprintf(likeTables, "{set: {word: words::string}}", rest))
		if check(t, err); strings.Contains(plan, "broadcast") != want {
			t.Errorf("%s:\n%s", rest, plan)
		}
	}
}

func TestASideThatProvesTooLargeIsShuffled(t *testing.T) {
	withNoSideSmall(t)
	t.Chdir(t.TempDir())
	var file strings.Builder
	for k := range 4000 {
		fmt.Fprintf(&file, "%d,%s\n", k, strings.Repeat("a ", 99))
	}
	writeFile(t, "in.csv", "k,words\n"+file.String())
	swell := `{set: {word: "string_split(replace(words, 'a', 'a-word-of-some-length'), ' ')"}}, {explode: word}`
	job, config := fmt.Sprintf(likeTables, swell, "{group: [word], aggregate: {n: count(*)}}, {sort: n}"), rdd.Config{Cores: 1, Memory: 16 << 20}
	if plan, err := tryJob(t, config, true, job); !strings.Contains(plan, "broadcast") {
		t.Fatalf("no broadcast is tried: %v\n%s", err, plan)
	}
	if got, err := tryJob(t, config, false, job); got != "\"\",4000\na-word-of-some-length,396000\n" {
		t.Errorf("got %q: %v", got, err)
	}
}
