// Logistic fits a logistic regression by gradient descent. It parses its input
// once, and iterates over the cache.
//
//	go run ./examples/logistic IN OUT
//
// An input line is a label, 0 or 1, and ten features, with spaces between them.
// An output line is the number of a feature and its weight.
package main

import (
	"context"
	"flag"
	"fmt"
	"iter"
	"log"
	"math"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

const rounds = 10

type vector [10]float64

type point struct {
	label    float64
	features vector
}

func parsePoint(line string) (p point, err error) {
	field, line, _ := strings.Cut(line, " ")
	p.label, err = strconv.ParseFloat(field, 64)
	for i := 0; i < len(p.features) && err == nil; i++ {
		field, line, _ = strings.Cut(line, " ")
		p.features[i], err = strconv.ParseFloat(field, 64)
	}
	return p, rdd.Permanent(err)
}

func (v *vector) dot(w *vector) (sum float64) {
	for i := range v {
		sum += v[i] * w[i]
	}
	return sum
}

func (v *vector) add(w *vector, times float64) {
	for i := range v {
		v[i] += times * w[i]
	}
}

var load = rdd.Define("load", func(s *rdd.Session, in string) (*rdd.Dataset[point], error) {
	return rdd.Cache(rdd.MapErr(rdd.TextFile(s, in), parsePoint)), nil
})

type model struct {
	points  *rdd.Dataset[point]
	weights vector
}

// gradients gives each partition's share of the gradient of the loss.
var gradients = rdd.Define("gradients", func(_ *rdd.Session, m model) (*rdd.Dataset[vector], error) {
	return rdd.MapPartitions(m.points, func(_ *rdd.Task, points iter.Seq[point], yield func(vector) bool) error {
		var sum vector
		for p := range points {
			predicted := 1 / (1 + math.Exp(-m.weights.dot(&p.features)))
			sum.add(&p.features, predicted-p.label)
		}
		yield(sum)
		return nil
	}), nil
})

func fit(ctx context.Context, s *rdd.Session, points *rdd.Dataset[point]) (weights vector, _ error) {
	count, err := rdd.Count(ctx, points)
	if err != nil {
		return weights, err
	}
	for range rounds {
		shares, err := gradients(s, model{points, weights})
		if err != nil {
			return weights, err
		}
		for share, err := range rdd.All(ctx, shares) {
			if err != nil {
				return weights, err
			}
			weights.add(&share, -1/float64(max(count, 1)))
		}
	}
	return weights, nil
}

var report = rdd.Define("report", func(s *rdd.Session, weights vector) (*rdd.Dataset[string], error) {
	var lines []string
	for i, weight := range weights {
		lines = append(lines, fmt.Sprintf("%d\t%.6f", i, weight))
	}
	return rdd.Parallelize(s, lines, rdd.Partitions(1)), nil
})

func run(ctx context.Context, config rdd.Config, in, out string) error {
	s, err := rdd.NewSession(config)
	if err != nil {
		return err
	}
	defer s.Close()

	points, err := load(s, in)
	if err != nil {
		return err
	}
	weights, err := fit(ctx, s, points)
	if err != nil {
		return err
	}
	lines, err := report(s, weights)
	if err != nil {
		return err
	}
	return rdd.SaveText(ctx, lines, out, sink.Replace)
}

func main() {
	rdd.Init()
	log.SetFlags(0)
	workers := flag.Int("workers", 0, "how many processes to start for the tasks")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: logistic [-workers N] IN OUT")
	}
	if err := run(context.Background(), rdd.Config{Workers: *workers}, flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}
