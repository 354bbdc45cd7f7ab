//go:build manpages

package main

import (
	"log"
	"os"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// With the tag manpages, the program only writes its manual pages into the folder
// that its argument names. So what users run links no Markdown.
func init() {
	root := newRootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	root.DisableAutoGenTag = true
	describeInMarkdown(root)
	if err := doc.GenManTree(root, &doc.GenManHeader{Source: "rddbatch", Manual: "User Commands"}, os.Args[1]); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

// describeInMarkdown keeps the layout of the help's indented tables, which would
// otherwise run together as prose.
func describeInMarkdown(command *cobra.Command) {
	command.Long = regexp.MustCompile(`(?m)(^  .*\n?)+`).ReplaceAllString(command.Long, "\n```\n$0\n```\n")
	for _, child := range command.Commands() {
		describeInMarkdown(child)
	}
}
