// Library does the benchmark's tabular workloads with package rdd, written the
// plain way.
//
//	library reduce|join IN OUT
package main

import (
	"cmp"
	"context"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/rdd"
)

type shelf struct {
	store   string
	product int
}

// A sale is a customer, a store, a product and cents, between tabs. Like the
// peers, a job converts only the fields that it needs.

func parseTakings(line string) (rdd.Pair[shelf, int], error) {
	_, line, _ = strings.Cut(line, "\t")
	store, line, _ := strings.Cut(line, "\t")
	number, amount, _ := strings.Cut(line, "\t")
	product, err := strconv.Atoi(number)
	if err != nil {
		return rdd.Pair[shelf, int]{}, err
	}
	cents, err := strconv.Atoi(amount)
	return rdd.Pair[shelf, int]{Key: shelf{store, product}, Value: cents}, err
}

func parseSpending(line string) (rdd.Pair[int, int], error) {
	number, _, _ := strings.Cut(line, "\t")
	customer, err := strconv.Atoi(number)
	if err != nil {
		return rdd.Pair[int, int]{}, err
	}
	cents, err := strconv.Atoi(line[strings.LastIndexByte(line, '\t')+1:])
	return rdd.Pair[int, int]{Key: customer, Value: cents}, err
}

func parseCustomer(line string) (rdd.Pair[int, string], error) {
	number, name, _ := strings.Cut(line, "\t")
	id, err := strconv.Atoi(number)
	return rdd.Pair[int, string]{Key: id, Value: name}, err
}

// A row is saved as three fields with tabs between them.
type row[A, B, C any] = rdd.Pair[A, rdd.Pair[B, C]]

func newRow[A, B, C any](a A, b B, c C) row[A, B, C] {
	return row[A, B, C]{Key: a, Value: rdd.Pair[B, C]{Key: b, Value: c}}
}

// reduce sums the sales of each product in each store.
func reduce(ctx context.Context, s *rdd.Session, in, out string) error {
	takings := rdd.MapErr(rdd.TextFile(s, in+"/sales.tsv"), parseTakings)
	sums := rdd.ReduceByKey(takings, func(a, b int) int { return a + b })
	rows := rdd.Map(sums, func(p rdd.Pair[shelf, int]) row[string, int, int] { return newRow(p.Key.store, p.Key.product, p.Value) })
	return rdd.SaveText(ctx, rows, out)
}

// join gives each sale the name of its customer.
func join(ctx context.Context, s *rdd.Session, in, out string) error {
	spent := rdd.MapErr(rdd.TextFile(s, in+"/sales.tsv"), parseSpending)
	names := rdd.MapErr(rdd.TextFile(s, in+"/customers.tsv"), parseCustomer)
	rows := rdd.Map(rdd.Join(spent, names), func(p rdd.Pair[int, rdd.Sides[int, string]]) row[int, int, string] {
		return newRow(p.Key, p.Value.Left, p.Value.Right)
	})
	return rdd.SaveText(ctx, rows, out)
}

func main() {
	log.SetFlags(0)
	jobs := map[string]func(context.Context, *rdd.Session, string, string) error{"reduce": reduce, "join": join}
	if len(os.Args) != 4 || jobs[os.Args[1]] == nil {
		log.Fatal("usage: library reduce|join IN OUT")
	}
	s, err := rdd.NewSession(rdd.Config{})
	if err == nil {
		err = cmp.Or(jobs[os.Args[1]](context.Background(), s, os.Args[2], os.Args[3]), s.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}
