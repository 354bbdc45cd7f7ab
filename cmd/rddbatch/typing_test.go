package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/sink"
)

func TestMistypedFlagGetsASuggestion(t *testing.T) {
	for line, want := range map[string]string{
		"wordcount a b --memroy 1GB": "--memory", "sort a b -memory=1GB": "--memory", "run a --metrics x": "--metrics-file",
		"streaming -input a -output b --reprot x": "--report", "terasort a b --froce": "--force", "wordcount a b --xylophone": "",
	} {
		code, _, stderr := invoke(t, strings.Fields(line)...)
		if _, got, _ := strings.Cut(stderr, "Did you mean "); code != 2 || strings.Split(got, "?")[0] != want {
			t.Errorf("%s: exit code %d: %s", line, code, stderr)
		}
	}
}

func TestCompletion(t *testing.T) {
	complete := func(line string) []string {
		stdout, _ := succeed(t, append(strings.Fields("__completeNoDesc "+line), "")...)
		return strings.Fields(stdout)
	}
	for line, want := range map[string]string{
		"wordcount": "[:0]", "run": "[yaml yml :8]", "sort --report": "[json html :8]", "sort --memory": "[:4]",
		"streaming -input": "[:0]", "streaming --mode": "[fail replace append skip_if_done :4]",
	} {
		if got := fmt.Sprint(complete(line)); got != want {
			t.Errorf("%s: %s", line, got)
		}
	}
	// What is offered must be accepted, and what the errors list must be offered.
	_, modeErr := sink.ParseMode("?")
	_, codecErr := compress.ByName("?")
	for flag, err := range map[string]error{"--mode": modeErr, "--compression": codecErr} {
		offered := complete("run job.yaml " + flag)
		if listed := strings.Count(err.Error(), ",") + 1; len(offered)-1 < listed {
			t.Errorf("%v, but only %v are offered", err, offered)
		}
		for _, word := range offered[:len(offered)-1] {
			if word != "none" && !strings.Contains(err.Error(), word) {
				t.Errorf("%v, but %s is offered", err, word)
			}
		}
	}
}

func TestEachCommandHasExamplesThatParse(t *testing.T) {
	for _, listed := range newRootCommand().Commands() {
		// An empty example fails as one that names no command.
		for line := range strings.SplitSeq(listed.Example, "\n") {
			_, typed, _ := strings.Cut(strings.TrimSpace(line), " ")
			command, args, err := newRootCommand().Find(strings.Fields(typed))
			if err == nil && !command.DisableFlagParsing {
				if err = command.ParseFlags(args); err == nil {
					err = command.ValidateArgs(command.Flags().Args())
				}
			}
			if err != nil || command.Name() != listed.Name() {
				t.Errorf("%s has the example %q: %v", listed.Name(), line, err)
			}
		}
	}
}
