package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/builtin"
	"github.com/rddbatch/rddbatch/rdd"
)

type sortOptions struct {
	jobOptions
	separator                          string
	keys                               []string
	blanks, foldCase, numeric, reverse bool
}

func newSortCommand() *cobra.Command {
	var options sortOptions
	command := &cobra.Command{
		Use:   "sort IN... OUT",
		Short: "Sort the lines of text files",
		Long: `Sort the lines of text files by their bytes, as 'LC_ALL=C sort -s' does.

The part files, read in name order, are in order. Lines with equal keys keep the
order of the input.`,
		Example: "  rddbatch sort -t , -k 3,3nr -k 1,1 'logs/*.csv.gz' sorted",
		Args:    arguments(2, many),
		RunE:    options.run,
	}
	flags := command.Flags()
	flags.StringVarP(&options.separator, "field-separator", "t", "", `byte between fields, or \t; by default each run of blanks starts one`)
	flags.StringArrayVarP(&options.keys, "key", "k", nil, "sort by FIELD[.BYTE][bfnr][,FIELD[.BYTE][bfnr]]; may be repeated")
	flags.BoolVarP(&options.blanks, "ignore-leading-blanks", "b", false, "skip the blanks that a key starts with")
	flags.BoolVarP(&options.foldCase, "ignore-case", "f", false, "take a to z for A to Z")
	flags.BoolVarP(&options.numeric, "numeric-sort", "n", false, "compare as decimal numbers")
	flags.BoolVarP(&options.reverse, "reverse", "r", false, "reverse the order")
	options.addTo(command)
	return command
}

func (o *sortOptions) run(command *cobra.Command, args []string) error {
	var letters []byte
	for letter, given := range map[byte]bool{'b': o.blanks, 'f': o.foldCase, 'n': o.numeric, 'r': o.reverse} {
		if given {
			letters = append(letters, letter)
		}
	}
	order, err := builtin.ParseLineOrder(o.separator, o.keys, string(letters))
	if err != nil {
		return usageError{err}
	}
	inputs, output := args[:len(args)-1], args[len(args)-1]
	return o.save(command, fmt.Sprint("sort ", order), output, func(s *rdd.Session) (rdd.Files, error) {
		return builtin.Sort(s, builtin.SortJob{Paths: inputs, Order: order})
	})
}
