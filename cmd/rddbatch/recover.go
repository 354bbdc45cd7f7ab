package main

import (
	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/stores"
	"github.com/rddbatch/rddbatch/sink"
)

func newRecoverCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "recover OUT",
		Short: "Finish or undo an interrupted run now",
		Long: `Finish or undo what an interrupted run left at an output.

The next run on that output does the same by itself, so this is needed only to
make the output readable sooner.`,
		Example: "  rddbatch recover s3://lake/daily",
		Args:    arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			resolver := stores.New()
			defer resolver.Close()
			done, err := sink.Recover(command.Context(), resolver, args[0])
			for _, sentence := range done {
				command.PrintErrln(sentence)
			}
			if err == nil && len(done) == 0 {
				command.PrintErrln("Nothing to recover at", args[0])
			}
			return err
		},
	}
}
