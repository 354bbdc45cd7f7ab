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
			_, err := fmt.Fprintln(command.OutOrStdout(), "rddbatch version", version())
			return err
		},
	}
}

// version is that of the module, which Go takes from the checkout's tag.
func version() string {
	var module string
	if build, ok := debug.ReadBuildInfo(); ok {
		module = build.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(module, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// hadoopVersion is the release whose behaviour the links follow.
const hadoopVersion = "3.4.2"

// newHadoopVersionCommand puts Hadoop's version first, where its callers look.
func newHadoopVersionCommand() *cobra.Command {
	command := newVersionCommand()
	command.RunE = func(command *cobra.Command, _ []string) error {
		_, err := fmt.Fprintf(command.OutOrStdout(), "Hadoop %s\nThis command is served by rddbatch %s\n", hadoopVersion, version())
		return err
	}
	return command
}
