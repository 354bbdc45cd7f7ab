package fsshell

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"

	"github.com/rddbatch/rddbatch/internal/hadoop/glob"
)

// A listing prints the lines of -ls. Its columns widen and never narrow.
type listing struct {
	*shell
	replicasWidth, ownerWidth, groupWidth, sizeWidth int
}

func (s *shell) ls(names []string) error {
	l := &listing{shell: s, replicasWidth: 3, sizeWidth: 10}
	return s.each(orDefault(names, "."), func(it item) error {
		if it.IsDir && !s.has("-d") {
			return l.folder(it)
		}
		l.print([]item{it})
		return nil
	})
}

func (l *listing) isRecursive() bool { return l.has("-R") && !l.has("-d") }

func (l *listing) folder(folder item) error {
	children, err := folder.children()
	if len(children) > 0 && !l.isRecursive() {
		if !l.has("-C") {
			l.printf("Found %d items\n", len(children))
		}
		slices.SortStableFunc(children, l.compare)
	}
	l.print(children)
	return err
}

func (l *listing) compare(a, b item) (order int) {
	switch {
	case l.has("-t"):
		order = l.timeOf(b).Compare(l.timeOf(a))
	case l.has("-S"):
		order = cmp.Compare(b.Size, a.Size)
	default:
		order = strings.Compare(a.Path, b.Path)
	}
	if l.has("-r") {
		return -order
	}
	return order
}

func (l *listing) timeOf(it item) time.Time {
	if l.has("-u") {
		return it.accessed
	}
	return it.ModTime
}

func (l *listing) print(items []item) {
	for _, it := range items {
		l.replicasWidth = max(l.replicasWidth, len(strconv.Itoa(it.replicas)))
		l.ownerWidth, l.groupWidth = max(l.ownerWidth, len(it.owner)), max(l.groupWidth, len(it.group))
		l.sizeWidth = max(l.sizeWidth, len(strconv.FormatInt(it.Size, 10)))
	}
	l.eachOf(items, func(it item) error {
		l.line(it)
		if it.IsDir && !it.isLink && l.isRecursive() {
			return l.folder(it)
		}
		return nil
	})
}

func (l *listing) line(it item) {
	if !l.has("-C") {
		kind, acl, replicas := '-', ' ', strconv.Itoa(it.replicas)
		if it.IsDir {
			kind, replicas = 'd', "-"
		}
		if it.hasACL {
			acl = '+'
		}
		l.printf("%c%s%c%*s %-*s %-*s %*s %s ", kind, spellMode(it.mode), acl, l.replicasWidth, replicas,
			l.ownerWidth, it.owner, l.groupWidth, it.group, l.sizeWidth, l.size(it.Size), l.timeOf(it).Format("2006-01-02 15:04"))
	}
	if l.has("-q") {
		it.name = strings.Map(printable, it.name)
	}
	l.printf("%s\n", it.name)
}

func printable(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return '?'
}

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
