// Wordcount counts the words in text files.
//
//	go run ./examples/wordcount IN OUT
package main

import (
	"context"
	"flag"
	"log"
	"strings"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

var countWords = rdd.Define("countWords", func(s *rdd.Session, in string) (*rdd.Dataset[rdd.Pair[string, int]], error) {
	lines := rdd.TextFile(s, in)
	words := rdd.FlatMap(lines, strings.FieldsSeq)
	ones := rdd.MapToPair(words, func(word string) (string, int) { return word, 1 })
	return rdd.ReduceByKey(ones, func(a, b int) int { return a + b }), nil
})

func run(ctx context.Context, config rdd.Config, in, out string) error {
	s, err := rdd.NewSession(config)
	if err != nil {
		return err
	}
	defer s.Close()

	counts, err := countWords(s, in)
	if err != nil {
		return err
	}
	return rdd.SaveText(ctx, counts, out, sink.Replace)
}

func main() {
	rdd.Init()
	log.SetFlags(0)
	workers := flag.Int("workers", 0, "how many processes to start for the tasks")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: wordcount [-workers N] IN OUT")
	}
	if err := run(context.Background(), rdd.Config{Workers: *workers}, flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}
