package main

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/sink"
)

func newJarCommand() *cobra.Command {
	var options streamingOptions
	command := &cobra.Command{
		Use:   "jar STREAMING.jar [OPTION]...",
		Short: "Run a Streaming job as 'hadoop jar' does",
		Long: `Run a Streaming job as 'hadoop jar' does.

The jar's name must contain "streaming". It is never opened, and need not exist.
The options are those of 'rddbatch streaming', but the exit codes are Hadoop's:
1 for wrong options or a failed job, and 5 for a missing input, a folder inside
an input folder, or an output that exists.

A jar whose name contains "examples" offers teragen, terasort and teravalidate.`,
		Example:            "  hadoop jar hadoop-streaming.jar -input logs -output lines -mapper cat -reducer 'wc -l'",
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) == 1 && (args[0] == "--help" || args[0] == "-h"):
				return command.Help()
			case len(args) == 0:
				return codedError{errors.New("jar needs the name of the Streaming jar, and its options"), 255}
			case len(args) > 1 && strings.Contains(path.Base(args[0]), "examples") && teraCommands[args[1]] != nil:
				return runExample(command, teraCommands[args[1]](), args[2:])
			case !strings.Contains(strings.ToLower(path.Base(args[0])), "streaming"):
				return codedError{fmt.Errorf("%s needs Java. Of Hadoop's jars only hadoop-streaming.jar runs here, and the examples "+
					"teragen, terasort and teravalidate; there are also 'rddbatch wordcount' and 'rddbatch sort'", args[0]), 255}
			}
			return withHadoopsCode(options.run(command, args[1:]))
		},
	}
	options.addTo(command)
	return command
}

func withHadoopsCode(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sink.ErrExists), errors.Is(err, sink.ErrHeld), errors.Is(err, inputsplit.ErrNoMatch), errors.Is(err, inputsplit.ErrSubfolder):
		return codedError{err, 5}
	}
	return codedError{err, 1}
}
