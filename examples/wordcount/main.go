// Wordcount counts the words in text files.
//
//	go run ./examples/wordcount IN OUT
package main

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: wordcount IN OUT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, in, out string) error {
	s, err := rdd.NewSession(rdd.Config{})
	if err != nil {
		return err
	}
	defer s.Close()

	lines := rdd.TextFile(s, in)
	words := rdd.FlatMap(lines, strings.FieldsSeq)
	ones := rdd.MapToPair(words, func(word string) (string, int) { return word, 1 })
	counts := rdd.ReduceByKey(ones, func(a, b int) int { return a + b })
	return rdd.SaveText(ctx, counts, out, sink.Replace)
}
