package main

import (
	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/builtin"
	"github.com/rddbatch/rddbatch/rdd"
)

func newWordCountCommand() *cobra.Command {
	var options jobOptions
	command := &cobra.Command{
		Use:   "wordcount IN... OUT",
		Short: "Count the words in text files",
		Long: `Count the words in text files, and write lines of a word, a tab and its count.

Words end at a space, tab, line feed, carriage return or form feed. The lines are
not sorted, but their order is always the same.`,
		Example: "  rddbatch wordcount hdfs:///text s3://bucket/counts --mode replace",
		Args:    arguments(2, many),
		RunE: func(command *cobra.Command, args []string) error {
			inputs, output := args[:len(args)-1], args[len(args)-1]
			return options.save(command, "wordcount", output, func(s *rdd.Session) (rdd.Files, error) {
				return builtin.WordCount(s, inputs)
			})
		},
	}
	options.addTo(command)
	return command
}
