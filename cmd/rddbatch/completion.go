package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addCompletions tells the shell what the values of flags may be. Arguments, and
// flags that are not named here, complete as file names.
func addCompletions(root *cobra.Command) {
	words := func(words ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	files := func(suffixes ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(suffixes, cobra.ShellCompDirectiveFilterFileExt)
	}
	modes := []string{"fail", "replace", "append", "skip_if_done"}
	values := map[string]cobra.CompletionFunc{
		"compression": words("gzip", "bzip2", "zstd", "deflate", "snappy", "lz4", "none"),
		"runner":      words("local", "yarn"),
		"report":      files("json", "html"),
		"temp-dir":    cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	for _, command := range root.Commands() {
		if values["mode"] = words(modes...); command.Name() == "run" {
			values["mode"], command.ValidArgsFunction = words(append(modes, "replace_partitions")...), files("yaml", "yml")
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			complete := values[flag.Name]
			if kind := flag.Value.Type(); kind == "size" || kind == "int" {
				complete = cobra.NoFileCompletions
			}
			if complete != nil {
				_ = command.RegisterFlagCompletionFunc(flag.Name, complete) // it fails only for a flag that is not there
			}
		})
		if command.DisableFlagParsing {
			command.ValidArgsFunction = completeUnparsed
		}
	}
}

// completeUnparsed serves the commands that read Hadoop's options too, and whose
// flags cobra therefore leaves alone.
func completeUnparsed(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		if name, isFlag := strings.CutPrefix(args[len(args)-1], "--"); isFlag {
			if complete, ok := command.GetFlagCompletionFunc(name); ok {
				return complete(command, args, typed)
			}
		}
	}
	return nil, cobra.ShellCompDirectiveDefault
}
