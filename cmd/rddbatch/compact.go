package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/builtin/compact"
	"github.com/rddbatch/rddbatch/rdd"
)

type compactOptions struct {
	compact.Options
	engine engineOptions
}

func newCompactCommand() *cobra.Command {
	options := compactOptions{Options: compact.Options{FileSize: 128 << 20}}
	command := &cobra.Command{
		Use:   "compact DIR",
		Short: "Merge the small files of a folder, in place",
		Long: `Merge the small files of a folder, and of each folder below it, in place.

Rows, their order, schemas, compression and partition folders stay as they are.
Only files that are neighbours by name and have the same schema or header are
merged. Files that arrive meanwhile are left alone, and a rerun does nothing.`,
		Example: "  rddbatch compact s3://lake/events --file-size 256MB",
		Args:    arguments(1, 1),
		RunE:    options.run,
	}
	command.Flags().Var((*sizeValue)(&options.FileSize), "file-size", "most stored bytes to merge into one file")
	addFormatFlags(command, &options.Format, &options.NoHeader)
	command.Flags().BoolVar(&options.Header, "header", false, "the first row of a CSV or TSV file is a header; by default the rows below it must show that")
	options.engine.addTo(command)
	return command
}

func (o *compactOptions) run(command *cobra.Command, args []string) error {
	if o.FileSize <= 0 {
		return usageError{errors.New("--file-size must be above 0")}
	}
	if o.Header && o.NoHeader {
		return usageError{errors.New("give --header or --no-header, not both")}
	}
	return o.engine.run(command, func(ctx context.Context, s *rdd.Session) (string, error) {
		result, err := compact.Run(ctx, s, args[0], o.Options)
		if err == nil && len(result.Skipped) > 0 {
			command.PrintErrf("Files left alone: %d, such as %s\n", len(result.Skipped), result.Skipped[0])
		}
		if result.After == result.Before {
			return fmt.Sprintf("Nothing to do: no small files in %s are neighbours and alike", args[0]), err
		}
		return fmt.Sprintf("Compacted %s from %d files to %d", args[0], result.Before, result.After), err
	})
}
