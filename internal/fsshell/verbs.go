package fsshell

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// A verb is one command of the shell. Its synopsis is also its grammar.
type verb struct {
	flags    string // with a final = for those that take a value
	operands string // [optional], and repeated...
	run      func(s *shell, operands []string) error
}

var (
	putVerb = verb{"-f -p -l -d -t= -q=", "LOCAL... [DST]", (*shell).put}
	getVerb = verb{"-f -p -crc -ignoreCrc -t= -q=", "SRC... [LOCAL]", (*shell).get}
)

var verbs = map[string]verb{
	"appendToFile":  {"", "LOCAL... DST", (*shell).appendToFile},
	"cat":           {"-ignoreCrc", "PATH...", forFiles((*shell).cat)},
	"checksum":      {"", "PATH...", forFiles((*shell).checksum)},
	"chgrp":         {"-R", "GROUP PATH...", (*shell).chgrp},
	"chmod":         {"-R", "MODE PATH...", (*shell).chmod},
	"chown":         {"-R", "OWNER:GROUP PATH...", (*shell).chown},
	"copyFromLocal": putVerb,
	"copyToLocal":   getVerb,
	"count":         {"-q -h -v", "PATH...", (*shell).count},
	"cp":            {"-f -p -d -t= -q=", "SRC... DST", (*shell).cp},
	"df":            {"-h", "[PATH...]", (*shell).df},
	"du":            {"-s -h -v", "[PATH...]", (*shell).du},
	"find":          {"", "[PATH...] [-name|-iname GLOB] [-print|-print0]", (*shell).find},
	"get":           getVerb,
	"getmerge":      {"-nl -skip-empty-file", "SRC... LOCAL", (*shell).getmerge},
	"head":          {"", "FILE", forFiles((*shell).head)},
	"ls":            {"-C -d -h -q -R -t -S -r -u", "[PATH...]", (*shell).ls},
	"mkdir":         {"-p", "PATH...", (*shell).mkdir},
	"moveFromLocal": {"-f -p -l -d", "LOCAL... [DST]", (*shell).moveFromLocal},
	"mv":            {"", "SRC... DST", (*shell).mv},
	"put":           putVerb,
	"rm":            {"-f -r -R -skipTrash", "PATH...", (*shell).rm},
	"rmdir":         {"--ignore-fail-on-non-empty", "DIR...", (*shell).rmdir},
	"setrep":        {"-R -w", "REPLICAS PATH...", (*shell).setrep},
	"stat":          {"", "[FORMAT] PATH...", (*shell).stat},
	"tail":          {"", "FILE", forFiles((*shell).tail)},
	"test":          {"-e -d -f -s -z -w -r", "PATH", (*shell).test},
	"text":          {"-ignoreCrc", "PATH...", forFiles((*shell).text)},
	"touch":         {"-a -m -c -t=", "PATH...", (*shell).touch},
	"touchz":        {"", "PATH...", (*shell).touchz},
}

// deprecated maps old verbs to a verb and a flag, as Hadoop's warnings spell them.
var deprecated = map[string]string{"lsr": "ls -R", "rmr": "-rm -r", "dus": "du -s"}

// parse splits the flags from the operands, which start at the first other word.
func (v verb) parse(args []string) (flags map[string]string, operands []string, err error) {
	flags, known := map[string]string{}, strings.Fields(v.flags)
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-"; args = args[1:] {
		flag := args[0]
		switch {
		case flag == "--":
			return flags, args[1:], v.checkCount(len(args) - 1)
		case slices.Contains(known, flag):
			flags[flag] = ""
		case slices.Contains(known, flag+"=") && len(args) > 1:
			flags[flag], args = args[1], args[1:]
		case strings.HasPrefix(v.operands, "MODE"), strings.Contains(v.operands, flag+"|"), strings.Contains(v.operands, "|"+flag):
			return flags, args, v.checkCount(len(args)) // such as chmod's -w, and find's -name
		default:
			return nil, nil, usagef("Illegal option %s", flag)
		}
	}
	return flags, args, v.checkCount(len(args))
}

func (v verb) checkCount(n int) error {
	required := func(word string) bool { return !strings.ContainsAny(word, "[]") }
	least, most := 0, len(strings.Fields(v.operands))
	for word := range strings.FieldsSeq(v.operands) {
		if required(word) {
			least++
		}
		if strings.Contains(word, "...") {
			most = math.MaxInt
		}
	}
	switch {
	case n < least:
		return usagef("Not enough arguments: expected %d but got %d", least, n)
	case n > most:
		return usagef("Too many arguments: expected %d but got %d", most, n)
	}
	return nil
}

// usage returns the synopsis of a verb, or of all if there is none by that name.
func usage(name string) string {
	const start = "Usage: hadoop fs [-D NAME=VALUE] [-conf FILE] [-fs URI]"
	if v, ok := verbs[name]; ok {
		return start + " " + v.synopsis(name) + "\n"
	}
	lines := []string{start}
	for _, name := range slices.Sorted(maps.Keys(verbs)) {
		lines = append(lines, verbs[name].synopsis(name))
	}
	return strings.Join(lines, "\n\t") + "\n"
}

func (v verb) synopsis(name string) string {
	words := []string{"-" + name}
	for flag := range strings.FieldsSeq(v.flags) {
		words = append(words, "["+strings.Replace(flag, "=", " VALUE", 1)+"]")
	}
	return strings.Join(append(words, v.operands), " ")
}
