package main

import (
	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/builtin/peek"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/rdd"
)

func newPeekCommand() *cobra.Command {
	var options peek.Options
	var rows uint
	command := &cobra.Command{
		Use:   "peek PATH",
		Short: "Show the first rows of an input, and its columns",
		Long: `Show the first rows of an input, and its columns as a job file declares them.

The types of CSV and JSON columns are guessed from the first rows, so check them.
Long values are cut, and control characters are shown as escapes.`,
		Example: "  rddbatch peek 's3://lake/events/dt=2026-03-01/*.jsonl.gz'",
		Args:    arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			options.Rows = int(min(rows, 1<<30))
			s, err := rdd.NewSession(rdd.Config{})
			if err != nil {
				return err
			}
			defer s.Close()
			return peek.Show(command.Context(), s.Stores(), args[0], options, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.UintVarP(&rows, "rows", "n", 10, "how many rows to show")
	addFormatFlags(command, &options.Format, &options.NoHeader)
	flags.StringVar(&options.Delimiter, "delimiter", "", "what stands between CSV fields; by default it is found")
	flags.StringVar(&options.Encoding, "encoding", "", "encoding of text, such as windows-1252")
	flags.StringVar(&options.Records, "records", "", "path to the array of rows in a JSON document")
	return command
}

func addFormatFlags(command *cobra.Command, kind **registry.Kind, noHeader *bool) {
	command.Flags().Func("format", "`name` of the format: text, csv, tsv, jsonl, json, parquet, avro or sequence; by default the files say", func(name string) (err error) {
		*kind, err = registry.ByName(name)
		return err
	})
	command.Flags().BoolVar(noHeader, "no-header", false, "the first row of a CSV or TSV file is data")
}
