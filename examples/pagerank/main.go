// Pagerank ranks pages by the links between them. Links and ranks share a
// partitioner, so the join of each round shuffles neither.
//
//	go run ./examples/pagerank -checkpoints /tmp/ranks IN OUT
//
// An input line is the numbers of two pages, of which the first links to the
// second, with a tab between them. An output line is a page and its rank.
package main

import (
	"cmp"
	"context"
	"flag"
	"iter"
	"log"
	"slices"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

const (
	rounds              = 10
	roundsPerCheckpoint = 4
	damping             = 0.85
)

type (
	page = int
	rank = rdd.Pair[page, float64]
)

type web struct {
	links *rdd.Dataset[rdd.Pair[page, []page]]
	ranks *rdd.Dataset[rank]
}

func parseLink(line string) (rdd.Pair[page, page], error) {
	first, second, _ := strings.Cut(line, "\t")
	from, fromErr := strconv.Atoi(first)
	to, toErr := strconv.Atoi(second)
	return rdd.Pair[page, page]{Key: from, Value: to}, rdd.Permanent(cmp.Or(fromErr, toErr))
}

type input struct {
	path       string
	partitions int
}

var load = rdd.Define("load", func(s *rdd.Session, in input) (web, error) {
	edges := rdd.MapErr(rdd.TextFile(s, in.path), parseLink)
	links := rdd.Cache(rdd.MapValues(rdd.GroupByKey(edges, rdd.Partitions(in.partitions)), slices.Collect))
	return web{links, rdd.MapValues(links, func([]page) float64 { return 1 })}, nil
})

// shareOut divides a page's rank among the pages that it links to.
func shareOut(from rdd.Sides[[]page, float64]) iter.Seq[rank] {
	return func(yield func(rank) bool) {
		for _, to := range from.Left {
			if !yield(rank{Key: to, Value: from.Right / float64(len(from.Left))}) {
				return
			}
		}
	}
}

var nextRanks = rdd.Define("nextRanks", func(_ *rdd.Session, w web) (*rdd.Dataset[rank], error) {
	shares := rdd.FlatMap(rdd.Values(rdd.Join(w.links, w.ranks)), shareOut)
	sums := rdd.ReduceByKey(shares, func(a, b float64) float64 { return a + b })
	return rdd.MapValues(sums, func(sum float64) float64 { return 1 - damping + damping*sum }), nil
})

var report = rdd.Define("report", func(_ *rdd.Session, ranks *rdd.Dataset[rank]) (*rdd.Dataset[rdd.Pair[page, string]], error) {
	return rdd.MapValues(ranks, func(r float64) string { return strconv.FormatFloat(r, 'f', 6, 64) }), nil
})

func run(ctx context.Context, config rdd.Config, in, out, checkpoints string) error {
	s, err := rdd.NewSession(config)
	if err != nil {
		return err
	}
	defer s.Close()

	// The fewer the partitions, the more shares are summed before each shuffle.
	w, err := load(s, input{in, s.Config().Cores * max(s.Config().Workers, 1)})
	for round := 1; round <= rounds && err == nil; round++ {
		w.ranks, err = nextRanks(s, w)
		if err == nil && checkpoints != "" && round%roundsPerCheckpoint == 0 {
			// From here on, a lost partition is read back, not computed from round 1.
			w.ranks, err = rdd.Checkpoint(ctx, w.ranks, checkpoints)
		}
	}
	if err != nil {
		return err
	}
	lines, err := report(s, w.ranks)
	if err != nil {
		return err
	}
	err = rdd.SaveText(ctx, lines, out, sink.Replace)
	if cached := s.Counters()[rdd.CachedTasks]; cached > 0 {
		log.Printf("%d tasks found their links in a cache", cached)
	}
	return err
}

func main() {
	rdd.Init()
	log.SetFlags(0)
	workers := flag.Int("workers", 0, "how many processes to start for the tasks")
	runner := flag.String("runner", "local", "where they run: local or yarn")
	checkpoints := flag.String("checkpoints", "", "a folder in which to save the ranks now and then")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: pagerank [-workers N] [-runner yarn] [-checkpoints FOLDER] IN OUT")
	}
	if err := run(context.Background(), rdd.Config{Workers: *workers, Runner: rdd.Runner(*runner)}, flag.Arg(0), flag.Arg(1), *checkpoints); err != nil {
		log.Fatal(err)
	}
}
