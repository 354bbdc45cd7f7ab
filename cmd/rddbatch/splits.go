package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/rdd"
)

func newSplitsCommand() *cobra.Command {
	var engine engineOptions
	command := &cobra.Command{
		Use:   "splits PATH...",
		Short: "Show how inputs are split among tasks, and where their data lives",
		Long: `Show how inputs are split among tasks, and where their data lives.

There is a line for each byte range, with tabs between its columns. The ranges of
one split go to one task, which prefers the hosts and racks shown.`,
		Example: "  rddbatch splits hdfs:///logs/2026-03-01 --split-size 128MB",
		Args:    arguments(1, many),
		RunE: func(command *cobra.Command, paths []string) error {
			return engine.run(command, func(ctx context.Context, s *rdd.Session) (string, error) {
				splits, err := s.Splits(ctx, paths...)
				if err != nil {
					return "", err
				}
				out := bufio.NewWriter(command.OutOrStdout())
				fmt.Fprintln(out, "split\toffset\tlength\thosts\tracks\tfile")
				for i, split := range splits {
					for _, piece := range split.Pieces {
						fmt.Fprintf(out, "%d\t%d\t%d\t%s\t%s\t%s\n", i, piece.Offset, piece.Length, commaList(split.Hosts), commaList(split.Racks), piece.URL)
					}
				}
				return fmt.Sprint("Splits: ", len(splits)), out.Flush()
			})
		},
	}
	engine.addTo(command)
	return command
}

func commaList(names []string) string { return cmp.Or(strings.Join(names, ","), "-") }
