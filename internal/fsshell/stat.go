package fsshell

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func (s *shell) stat(operands []string) error {
	format := "%y"
	if len(operands) > 1 && strings.Contains(operands[0], "%") {
		format, operands = operands[0], operands[1:]
	}
	directive := regexp.MustCompile(`(?s)%.?`)
	return s.each(operands, func(it item) error {
		s.printf("%s\n", directive.ReplaceAllStringFunc(format, it.statField))
		return nil
	})
}

func (it item) statField(directive string) string {
	kind := "regular file"
	if it.IsDir {
		kind = "directory"
	}
	decimal := func(n int64) string { return strconv.FormatInt(n, 10) }
	value, known := map[string]string{
		"%a": strconv.FormatUint(uint64(it.mode), 8), "%A": spellMode(it.mode),
		"%b": decimal(it.Size), "%o": decimal(it.BlockSize), "%r": strconv.Itoa(it.replicas),
		"%F": kind, "%n": strings.TrimPrefix(path.Base(it.Path), "/"), "%u": it.owner, "%g": it.group,
		"%x": it.accessed.UTC().Format(time.DateTime), "%X": decimal(it.accessed.UnixMilli()),
		"%y": it.ModTime.UTC().Format(time.DateTime), "%Y": decimal(it.ModTime.UnixMilli()),
	}[directive]
	if !known {
		return directive[1:]
	}
	return value
}

func (s *shell) test(names []string) error {
	if len(s.flags) == 0 {
		return usagef("No test flag given")
	} else if len(s.flags) > 1 {
		return usagef("Only one test flag is allowed")
	}
	return s.eachName(names, func(it item) (err error) {
		holds := it.exists
		switch {
		case !holds:
		case s.has("-d", "-f"):
			holds = it.IsDir == s.has("-d")
		case s.has("-s", "-z"):
			holds = (it.Size == 0) == s.has("-z")
		case s.has("-r"):
			holds, err = it.system.allows(it.Path, unix.R_OK)
		case s.has("-w"):
			holds, err = it.system.allows(it.Path, unix.W_OK)
		}
		s.failed = s.failed || !holds
		return err
	})
}
