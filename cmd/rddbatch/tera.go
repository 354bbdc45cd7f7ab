package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/builtin"
	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/rdd"
)

// teraCommands are those of Hadoop's examples jar that are served here.
var teraCommands = map[string]func() *cobra.Command{
	"teragen": newTeraGenCommand, "terasort": newTeraSortCommand, "teravalidate": newTeraValidateCommand,
}

func runExample(jar, example *cobra.Command, args []string) error {
	jar.AddCommand(example) // for its streams and its help
	example.SetContext(jar.Context())
	return example.RunE(example, args)
}

func newTeraGenCommand() *cobra.Command {
	return newTeraCommand("teragen ROWS OUT", "Write the 100-byte rows of the sort benchmark",
		"ROWS may end in k, m, b or t. -D mapreduce.job.maps=N sets the number of parts,\nby default 2.",
		"teragen -D mapreduce.job.maps=8 10m rows", (*teraOptions).generate)
}

func newTeraSortCommand() *cobra.Command {
	return newTeraCommand("terasort IN OUT", "Sort the rows of teragen",
		"-D mapreduce.job.reduces=N gives the same N parts as Hadoop does. Without it,\ntheir number follows from the input and the cores.",
		"terasort rows sorted", (*teraOptions).sort)
}

func newTeraValidateCommand() *cobra.Command {
	return newTeraCommand("teravalidate IN REPORT", "Check the order of terasort's rows, and sum them up",
		"The report has the checksum and any errors. If there are errors, the exit code\nis 6.",
		"teravalidate sorted report", (*teraOptions).validate)
}

type teraOptions struct {
	jobOptions
	properties conf.Config
}

func newTeraCommand(use, short, details, example string, job func(o *teraOptions, command *cobra.Command, first, output string) error) *cobra.Command {
	var options teraOptions
	command := &cobra.Command{
		Use:   use,
		Short: short,
		Long: short + ", as Hadoop's example does.\n\n" + details +
			"\n\nA path without a scheme is on fs.defaultFS. Hadoop's -D, -conf and -fs come first.",
		Example:            "  rddbatch " + example,
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if options.properties, args, err = conf.LoadWithOptions(args); err != nil {
				return err
			}
			command.InitDefaultHelpFlag()
			flags := command.Flags()
			switch err := flags.Parse(args); {
			case err != nil:
				return usageError{err}
			case flags.Changed("help"):
				return command.Help()
			case flags.NArg() != 2:
				return usageError{errors.New("write " + use)}
			case flags.Changed("compression"):
				return usageError{errors.New(command.Name() + " does not compress")}
			}
			options.engine.config.Hadoop = options.properties
			return job(&options, command, flags.Arg(0), options.properties.Qualify(flags.Arg(1)))
		},
	}
	options.addTo(command)
	return command
}

// parts reads a number of tasks by its name or its old one. It is 0 if unset.
func (o *teraOptions) parts(name, oldName string) (int, error) {
	const most = 100_000
	text := cmp.Or(o.properties.Get(oldName), o.properties.Get(name))
	n, err := strconv.Atoi(text)
	if text != "" && (err != nil || n < 1 || n > most) {
		return 0, usageError{fmt.Errorf("%s is %q, but must be from 1 to %d", name, text, most)}
	}
	return n, nil
}

func (o *teraOptions) generate(command *cobra.Command, count, output string) error {
	rows, err := parseRows(count)
	if err != nil {
		return err
	}
	parts, err := o.parts("mapreduce.job.maps", "mapred.map.tasks")
	if err != nil {
		return err
	}
	var session *rdd.Session
	err = o.save(command, fmt.Sprint("teragen ", rows), output, func(s *rdd.Session) (rdd.Files, error) {
		session = s
		return builtin.TeraGen(s, builtin.TeraGenJob{Rows: rows, Parts: cmp.Or(parts, 2)})
	})
	if err == nil && !o.engine.quiet && session.Counters()[rdd.AlreadyDone] == 0 {
		command.PrintErrf("%s=%d\n", builtin.TeraChecksum, session.Counters()[builtin.TeraChecksum])
	}
	return err
}

func parseRows(text string) (int64, error) {
	digits, scale := text, int64(1)
	for suffix, factor := range map[string]int64{"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12} {
		if rest, ok := strings.CutSuffix(strings.ToLower(text), suffix); ok {
			digits, scale = rest, factor
		}
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n < 0 || n > math.MaxInt64/scale {
		return 0, usageError{fmt.Errorf("%q is not a number of rows, such as 1000 or 10m", text)}
	}
	return n * scale, nil
}

func (o *teraOptions) sort(command *cobra.Command, input, output string) error {
	parts, err := o.parts("mapreduce.job.reduces", "mapred.reduce.tasks")
	if err != nil {
		return err
	}
	input = o.properties.Qualify(input)
	return o.save(command, "terasort", output, func(s *rdd.Session) (rdd.Files, error) {
		cuts, err := builtin.TeraCuts(command.Context(), s.Stores(), input, parts)
		if err != nil {
			return rdd.Files{}, err
		}
		return builtin.TeraSort(s, builtin.TeraSortJob{Path: input, Parts: parts, Cuts: cuts})
	})
}

func (o *teraOptions) validate(command *cobra.Command, input, report string) error {
	var session *rdd.Session
	err := o.save(command, "teravalidate", report, func(s *rdd.Session) (rdd.Files, error) {
		session = s
		return builtin.TeraValidate(s, o.properties.Qualify(input))
	})
	if err != nil {
		return err
	}
	if n := session.Counters()[builtin.TeraErrors]; n > 0 {
		return codedError{fmt.Errorf("%s is not sorted: %s lists %d errors", input, report, n), 6}
	}
	return nil
}
