package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/streaming"
	"github.com/rddbatch/rddbatch/rdd"
)

const streamingHelp = `Run a Hadoop Streaming job, with Hadoop's own options.

A path without a scheme is on fs.defaultFS, as in Hadoop. Commands are cut into
words at spaces and quotes, and pass through no shell.

Options:
  -input PATH...              files, folders or globs; may be repeated
  -output DIR                 the folder for the parts
  -mapper COMMAND             by default, lines keyed by their offsets
  -combiner COMMAND           runs on each map's sorted output
  -reducer COMMAND            or NONE, or aggregate; by default, passes records on
  -numReduceTasks N           by default 1; with 0 nothing is sorted
  -files A,B#NAME, -file F... files for the tasks' folders; also -cacheFile
  -archives A.tgz#NAME        archives to unpack there; also -cacheArchive
  -D NAME=VALUE               a property; also -jobconf, -conf FILE and -fs URI
  -cmdenv NAME=VALUE          a variable for the commands
  -inputformat, -outputformat, -partitioner CLASS
  -inputreader StreamXmlRecordReader,begin=TEXT,end=TEXT
  -io ID                      text, keyonlytext, rawbytes or typedbytes
  -lazyOutput                 write no empty parts
  -verbose                    log what the commands write to standard error`

func newStreamingCommand() *cobra.Command {
	var options streamingOptions
	command := &cobra.Command{
		Use:                "streaming -input PATH -output DIR [OPTION]...",
		Short:              "Run a Hadoop Streaming job",
		Long:               streamingHelp,
		Example:            "  rddbatch streaming -files map.py,reduce.py -input logs -output counts -mapper map.py -reducer reduce.py",
		DisableFlagParsing: true,
		RunE:               options.run,
	}
	options.addTo(command)
	return command
}

type streamingOptions struct{ jobOptions }

func (o *streamingOptions) run(command *cobra.Command, args []string) error {
	job, err := o.parse(command, args)
	if errors.Is(err, streaming.ErrHelp) {
		return command.Help()
	} else if err != nil {
		return usageError{err}
	}
	options, err := o.output.sinkOptions(job.Output.URL)
	if err != nil {
		return err
	}
	job.Configure(&o.engine.config)
	return o.engine.run(command, func(ctx context.Context, s *rdd.Session) (string, error) {
		return job.Run(ctx, s, &streaming.Log{To: command.ErrOrStderr(), Quiet: o.engine.quiet}, options...)
	})
}

// parse reads Hadoop's options and ours, which may be mixed.
func (o *streamingOptions) parse(command *cobra.Command, args []string) (*streaming.Job, error) {
	var ours []string
	job, err := streaming.Parse(args, func(words []string) (n int) {
		name, _, joined := strings.Cut(words[0], "=")
		switch flag := command.Flags().Lookup(strings.TrimPrefix(name, "--")); {
		case flag != nil && flag.NoOptDefVal == "" && !joined:
			n = min(2, len(words))
		case flag != nil || name == "-q" || strings.HasPrefix(name, "--") && nearestFlag(command, name[2:]) != "":
			n = 1
		}
		ours = append(ours, words[:n]...)
		return n
	})
	err = cmp.Or(command.Flags().Parse(ours), err) // so that --report is known even after a mistake
	if err != nil || o.output.compression == "" {
		return job, err
	}
	_, err = compress.ByName(o.output.compression)
	job.Output.Codec = o.output.compression
	return job, err
}
