package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  rddbatch version",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), versionLine())
			return err
		},
	}
}

func versionLine() string {
	var version string
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	return fmt.Sprintf("rddbatch %s (%s, %s/%s)", cmp.Or(version, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// hadoopVersion is the release whose behaviour the links follow.
const hadoopVersion = "3.4.2"

// newHadoopVersionCommand puts Hadoop's version first, where its callers look.
func newHadoopVersionCommand() *cobra.Command {
	command := newVersionCommand()
	command.RunE = func(command *cobra.Command, _ []string) error {
		_, err := fmt.Fprintf(command.OutOrStdout(), "Hadoop %s\nThis command is served by %s\n", hadoopVersion, versionLine())
		return err
	}
	return command
}
