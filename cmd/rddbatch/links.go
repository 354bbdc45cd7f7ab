package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/running"
)

// commandNamed returns the command that a link with the given name stands for.
func commandNamed(program string) *cobra.Command {
	switch name := filepath.Base(program); name {
	case "hadoop":
		return newLink(name, newFsCommand("fs"), newJarCommand(), newHadoopVersionCommand())
	case "hdfs":
		return newLink(name, newFsCommand("dfs"), newHadoopVersionCommand())
	case "yarn":
		return newLink(name, newKillCommand("application", "app"), newJarCommand(), newHadoopVersionCommand())
	case "mapred":
		return newLink(name, newKillCommand("job"), newMapredStreamingCommand(), newHadoopVersionCommand())
	}
	return newRootCommand()
}

func newLink(name string, commands ...*cobra.Command) *cobra.Command {
	link := &cobra.Command{
		Use:               name,
		Short:             "The part of Hadoop's " + name + " command that rddbatch stands in for",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},

		// The link's own flags come before a command, which parses the rest by itself.
		TraverseChildren: true,
		Args:             cobra.NoArgs,
		RunE:             func(link *cobra.Command, _ []string) error { return link.Help() },
	}
	link.Flags().SetInterspersed(false)
	link.Flags().Func("config", "read Hadoop's site files in `DIR`, not in HADOOP_CONF_DIR", useConfigFolder)
	link.Flags().String("loglevel", "", "is accepted and ignored")
	link.AddCommand(commands...)
	return link
}

// useConfigFolder sets the variable, as Hadoop does, so that workers and scripts follow it.
func useConfigFolder(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return errors.New("there is no such folder")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	return os.Setenv("HADOOP_CONF_DIR", dir)
}

// newMapredStreamingCommand returns `mapred streaming`, which exits as Hadoop's does.
func newMapredStreamingCommand() *cobra.Command {
	command := newStreamingCommand()
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error { return withHadoopsCode(run(command, args)) }
	return command
}

// newKillCommand returns `yarn application` or `mapred job`. The name also starts
// the ids that it takes.
func newKillCommand(name string, aliases ...string) *cobra.Command {
	return &cobra.Command{
		Use:                name + " -kill ID...",
		Aliases:            aliases,
		Short:              "Stop Streaming jobs that you are running on this host",
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) < 2 || args[0] != "-kill" {
				return codedError{fmt.Errorf("only '%s' is supported", name+" -kill ID..."), 255}
			}
			var errs []error
			for _, id := range args[1:] {
				if err := running.Kill(command.Context(), strings.TrimPrefix(id, name+"_")); err != nil {
					errs = append(errs, codedError{fmt.Errorf("%s: %w", id, err), 255})
				} else {
					fmt.Fprintln(command.OutOrStdout(), "Killed", name, id)
				}
			}
			return errors.Join(errs...)
		},
	}
}
