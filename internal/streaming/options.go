package streaming

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/suggest"
)

// ErrHelp reports that the arguments ask for the usage.
var ErrHelp = errors.New("help was asked for")

// An arity is how many words an option takes.
type arity int

const (
	noWord arity = iota
	oneWord
	manyWords
)

var arities = map[string]arity{
	"D": oneWord, "conf": oneWord, "fs": oneWord, "jt": oneWord, "files": oneWord, "archives": oneWord,
	"libjars": oneWord, "tokenCacheFile": oneWord, "dfs": oneWord, "additionalconfspec": oneWord,

	"input": manyWords, "output": oneWord, "mapper": oneWord, "combiner": oneWord, "reducer": oneWord,
	"numReduceTasks": oneWord, "file": manyWords, "cacheFile": manyWords, "cacheArchive": manyWords,
	"cmdenv": oneWord, "jobconf": oneWord, "inputformat": oneWord, "outputformat": oneWord,
	"partitioner": oneWord, "inputreader": oneWord, "io": oneWord, "mapdebug": oneWord, "reducedebug": oneWord,

	"lazyOutput": noWord, "verbose": noWord, "debug": noWord, "background": noWord, "help": noWord, "info": noWord, "h": noWord,
}

// options holds the words of each option that was given, in order.
type options map[string][]string

// first returns the value of a single-valued option, of which Hadoop keeps the first.
func (o options) first(name string) string {
	if len(o[name]) == 0 {
		return ""
	}
	return o[name][0]
}

func (o options) has(name string) bool { return len(o[name]) > 0 }

// parseOptions reads Hadoop's options. claim is shown the words from any other
// option on, and returns how many of them are the caller's own.
func parseOptions(words []string, claim func(words []string) int) (options, error) {
	o := options{}
	for len(words) > 0 {
		word := words[0]
		name, value, joined := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-"), "=")
		if len(word) > len("-D") && strings.HasPrefix(word, "-D") {
			name, value, joined = "D", word[len("-D"):], true
		}
		takes, known := arities[name]
		switch {
		case !strings.HasPrefix(word, "-"):
			return nil, fmt.Errorf("%q belongs to no option; a command with arguments goes in quotes", word)
		case !known:
			claimed := claim(words)
			if claimed == 0 {
				return nil, fmt.Errorf("unknown option %s%s", word, suggest.Hint(name, slices.Sorted(maps.Keys(arities))))
			}
			words = words[claimed:]
		case takes == noWord || joined:
			o[name], words = append(o[name], value), words[1:]
		default:
			n := countValues(words[1:], takes)
			if n == 0 {
				return nil, fmt.Errorf("%s needs a value", word)
			}
			o[name], words = append(o[name], words[1:1+n]...), words[1+n:]
		}
	}
	return o, nil
}

func countValues(words []string, takes arity) (n int) {
	for n < len(words) && (takes == manyWords || n == 0) {
		name, isOption := strings.CutPrefix(words[n], "-")
		if _, known := arities[name]; isOption && (known || takes == manyWords) {
			break
		}
		n++
	}
	return n
}

// splitCommand cuts a command into words as Hadoop does, which is not as a shell
// would: a quote ends a word when it opens and when it closes, and nothing escapes.
func splitCommand(command string) (words []string) {
	for command != "" {
		ends := ` '"`
		if command[0] == '\'' || command[0] == '"' {
			ends, command = command[:1], command[1:]
		}
		end := strings.IndexAny(command, ends)
		if end < 0 {
			end = len(command)
		}
		if end > 0 {
			words = append(words, command[:end])
		}
		if command = command[end:]; len(ends) == 1 {
			command = strings.TrimPrefix(command, ends)
		}
		command = strings.TrimLeft(command, " ")
	}
	return words
}

// splitPaths cuts a list of paths at the commas that are outside braces.
func splitPaths(list string) (paths []string) {
	depth, start := 0, 0
	for i, c := range []byte(list) {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth = max(0, depth-1)
		case c == ',' && depth == 0:
			paths, start = append(paths, list[start:i]), i+1
		}
	}
	return append(paths, list[start:])
}
