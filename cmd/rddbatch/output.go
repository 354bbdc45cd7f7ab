package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

// outputOptions say how a job's output is written.
type outputOptions struct {
	mode        string
	force       bool
	compression string
}

func (o *outputOptions) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.mode, "mode", "fail", "if the output exists: fail, replace, append or skip_if_done")
	flags.BoolVar(&o.force, "force", false, "replace even a folder that holds files which no job wrote")
	flags.StringVar(&o.compression, "compression", "", "gzip, bzip2, zstd, deflate, snappy, lz4 or none")
}

// sinkOptions returns the options for the output at path.
func (o *outputOptions) sinkOptions(path string) ([]sink.Option, error) {
	mode, err := sink.ParseMode(o.mode)
	if err != nil {
		return nil, usageError{err}
	}
	options := []sink.Option{mode}
	if o.force {
		options = append(options, sink.Force())
	}
	if o.compression != "" {
		options = append(options, sink.Compression(o.compression))
	}
	if _, err := sink.NewOutput(path, options...); err != nil {
		return nil, usageError{err}
	}
	return options, nil
}

// jobOptions are the options of a command that runs a built-in job.
type jobOptions struct {
	engine engineOptions
	output outputOptions
}

func (o *jobOptions) addTo(command *cobra.Command) {
	o.output.addTo(command)
	o.engine.addTo(command)
}

// save saves the files that build returns to path. The name stands for the job
// and its parameters, by which a repeated append is known.
func (o *jobOptions) save(command *cobra.Command, name, path string, build func(*rdd.Session) (rdd.Files, error)) error {
	options, err := o.output.sinkOptions(path)
	if err != nil {
		return err
	}
	return o.engine.run(command, func(ctx context.Context, s *rdd.Session) (string, error) {
		files, err := build(s)
		if err != nil {
			return "", err
		}
		err = rdd.Save(ctx, files.To(path, options...).Once(name))
		if s.Counters()[rdd.AlreadyDone] > 0 {
			return fmt.Sprintf("Nothing to do: %s already has this job's result", path), err
		}
		return "Wrote " + path, err
	})
}
