package fsshell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/hadoop/glob"
)

func (s *shell) find(operands []string) error {
	paths := slices.IndexFunc(operands, func(word string) bool { return strings.HasPrefix(word, "-") })
	if paths < 0 {
		paths = len(operands)
	}
	steps, err := s.parseFind(operands[paths:])
	if err != nil {
		return err
	}
	return s.each(orDefault(operands[:paths], "."), s.recursively(func(it item) error {
		for _, step := range steps {
			if !step(it) {
				break
			}
		}
		return nil
	}))
}

// parseFind returns the steps of an expression. Each says whether to go on.
func (s *shell) parseFind(words []string) (steps []func(item) bool, _ error) {
	printing := func(end string) func(item) bool {
		return func(it item) bool {
			s.printf("%s%s", it.name, end)
			return true
		}
	}
	prints := false
	for ; len(words) > 0; words = words[1:] {
		switch word := words[0]; {
		case word == "-a" || word == "-and":
		case word == "-print":
			steps, prints = append(steps, printing("\n")), true
		case word == "-print0":
			steps, prints = append(steps, printing("\x00")), true
		case (word == "-name" || word == "-iname") && len(words) > 1:
			words = words[1:]
			pattern, err := glob.Compile(words[0])
			if err != nil {
				return nil, blame(words[0], err)
			}
			if word == "-iname" {
				pattern = regexp.MustCompile("(?i)" + pattern.String())
			}
			steps = append(steps, func(it item) bool { return pattern.MatchString(path.Base(it.Path)) })
		default:
			return nil, reason("Unexpected argument: " + word)
		}
	}
	if !prints {
		steps = append(steps, printing("\n"))
	}
	return steps, nil
}
