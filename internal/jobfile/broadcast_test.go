package jobfile

import (
	"errors"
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
		return (&relation{width: 16, bytes: megabytes << 20, inputs: []*relation{{thinning: 2}}}).asSide(columns)
	}
	const neither, left, right = table.NeitherSide, table.LeftSide, table.RightSide
	for _, c := range []struct {
		name                string
		kind                table.JoinKind
		left, right         joinSide
		cautious, tentative table.Side
	}{
		{"a right half as large", table.Left, side(400, 1), side(200, 16), right, right},
		{"the keys of a table like the left", table.Anti, side(1000, 16), side(1000, 1), right, right},
		{"two like tables", table.Inner, side(1000, 2), side(1000, 2), neither, right},
		{"too many bytes", table.Inner, side(100_000, 16), side(2000, 5), neither, neither},
		{"a left half as large", table.Inner, side(60, 16), side(120, 16), left, left},
		{"the same, with its lone rows", table.Left, side(60, 16), side(120, 16), neither, neither},
		{"a far smaller left", table.Left, side(10, 16), side(400, 16), left, left},
		{"the same, in a lookup", table.Lookup, side(10, 16), side(400, 16), neither, neither},
		{"a left that is filtered", table.Semi, filtered(200, 4), side(200, 4), left, left},
		{"the same, but twice as large", table.Inner, filtered(200, 4), side(100, 4), right, left},
		{"the same, but maybe too large", table.Inner, filtered(4000, 4), side(1000, 4), right, right},
	} {
		cautious, tentative := chooseCautiously(c.kind, c.left, c.right), chooseTentatively(c.kind, c.left, c.right, 512<<20)
		if cautious != c.cautious || tentative != c.tentative {
			t.Errorf("%s: got %v and %v", c.name, cautious, tentative)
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

func TestASideThatProvedTooLargeIsNotMeasured(t *testing.T) {
	s, err := rdd.NewSession(rdd.Config{Memory: 64 << 20})
	check(t, err)
	defer s.Close()
	p := &planner{session: s, blueprint: &blueprint{LargeJoins: []int{1}}}
	huge := joinSide{bytes: 1 << 40, needed: 1 << 40, grouped: true}
	for number, want := range []int64{8 << 20, 0} {
		var spec table.JoinSpec
		if p.chooseBroadcast(&relation{}, number, &spec, huge, huge); spec.UpTo != want || spec.TooLarge != nil || (spec.Broadcast == table.NeitherSide) != (want == 0) {
			t.Errorf("join %d broadcasts side %d up to %d bytes", number, spec.Broadcast, spec.UpTo)
		}
	}
}

func TestAJoinMeetsTheFaultsOfOneSideThoughTheOtherHasNoFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "bad.csv", "k\nx\n")
	writeFile(t, "parts/d=1/a.csv", "k\n"+strings.Repeat("1\n", 100))
	const job = `
inputs: {bad: {path: bad.csv, columns: {k: int}}, none: {path: parts, columns: {k: int}, steps: [{where: d = '2'}]}}
from: %s
steps: [{join: %s, by: k}]
to: "-"`
	_, onRight := tryJob(t, rdd.Config{}, false, fmt.Sprintf(job, "none", "bad"))
	withNoSideSmall(t)
	_, onLeft := tryJob(t, rdd.Config{}, false, fmt.Sprintf(job, "bad", "none"))
	if !errors.Is(onRight, ErrBadRows) || !errors.Is(onLeft, ErrBadRows) {
		t.Errorf("got %v and %v", onRight, onLeft)
	}
}

func TestASideThatProvesSmallIsBroadcast(t *testing.T) {
	withNoSideSmall(t)
	t.Chdir(t.TempDir())
	var file, keys strings.Builder
	for k := range 300 {
		fmt.Fprintf(&file, "%d,w%d\n", k, k)
		fmt.Fprintln(&keys, k)
	}
	writeFile(t, "in.csv", "k,words\n"+file.String())
	for step, inOrder := range map[string]bool{
		"{group: [k], aggregate: {word: first(words)}}":                   true,
		"{keep_last: {per: k, order: k}}, {set: {word: words}}":           true,
		"{set: {word: words}}, {where: word like 'w%'}":                   true,
		"{window: {per: k, order: k, set: {word: first(words::string)}}}": false,
	} {
		if got := mustRun(t, fmt.Sprintf(likeTables, step, "{where: word = words}, {select: [k]}")); (got == keys.String()) != inOrder || len(got) != keys.Len() {
			t.Errorf("%s: got %.40q", step, got)
		}
	}
}

func TestAGroupAfterAWindowThatMovedNoRows(t *testing.T) {
	inEachConfig(t, func(t *testing.T, config rdd.Config) {
		writeFile(t, "in.csv", "k,v\n"+strings.Repeat("1,1\n,7\n0,5\n1,3\nx,0\n", 2000))
		got, err := tryJob(t, config, false, `
from: {path: in.csv, columns: {k: int, v: int}}
bad_rows: {max: 2000}
steps: [{window: {per: k, set: {m: median(v)}}}, {group: [k], aggregate: {n: count(*), m: max(m)}}, {sort: k}]
to: {path: "-", format: csv, header: false}`)
		if err != nil || got != "0,2000,5.0\n1,4000,2.0\n,2000,7.0\n" {
			t.Errorf("got %q: %v", got, err)
		}
	})
}
