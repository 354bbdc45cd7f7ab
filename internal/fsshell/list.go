package fsshell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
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
