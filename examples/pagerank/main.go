// Pagerank ranks pages by the links between them. Links and ranks share a
// partitioner, so the join of each round shuffles neither.
//
//	go run ./examples/pagerank IN OUT
//
// An input line is the numbers of two pages, of which the first links to the
// second, with a tab between them. An output line is a page and its rank.
package main

import (
	"cmp"
	"context"
	"iter"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

const (
	rounds  = 10
	damping = 0.85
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

func load(s *rdd.Session, in input) web {
	edges := rdd.MapErr(rdd.TextFile(s, in.path), parseLink)
	links := rdd.Cache(rdd.MapValues(rdd.GroupByKey(edges, rdd.Partitions(in.partitions)), slices.Collect))
	return web{links, rdd.MapValues(links, func([]page) float64 { return 1 })}
}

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

func nextRanks(w web) *rdd.Dataset[rank] {
	shares := rdd.FlatMap(rdd.Values(rdd.Join(w.links, w.ranks)), shareOut)
	sums := rdd.ReduceByKey(shares, func(a, b float64) float64 { return a + b })
	return rdd.MapValues(sums, func(sum float64) float64 { return 1 - damping + damping*sum })
}

func report(ranks *rdd.Dataset[rank]) *rdd.Dataset[rdd.Pair[page, string]] {
	return rdd.MapValues(ranks, func(r float64) string { return strconv.FormatFloat(r, 'f', 6, 64) })
}

func run(ctx context.Context, in, out string) error {
	s, err := rdd.NewSession(rdd.Config{})
	if err != nil {
		return err
	}
	defer s.Close()

	// The fewer the partitions, the more shares are summed before each shuffle.
	w := load(s, input{in, s.Config().Cores})
	for range rounds {
		w.ranks = nextRanks(w)
	}
	lines := report(w.ranks)
	return rdd.SaveText(ctx, lines, out, sink.Replace)
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: pagerank IN OUT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
