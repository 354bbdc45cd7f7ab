package inputsplit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	hadoopglob "github.com/rddbatch/rddbatch/internal/hadoop/glob"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

const (
	globCharacters = `*?[{\`

	// maxAlternatives bounds what braces with slashes in them may multiply to.
	maxAlternatives = 10_000
)

// Glob returns the files and folders that a pattern names from the folder dir, by
// name. Unlike [List], it keeps hidden names, enters no folder that matches, and
// may return nothing.
func Glob(ctx context.Context, store source.Store, dir, pattern string) ([]source.File, error) {
	return (&lister{store: store, calls: make(chan struct{}, parallelCalls)}).match(ctx, dir, pattern)
}

// match returns the files and folders that glob names from the folder base, each
// once, by name.
func (l *lister) match(ctx context.Context, base, glob string) ([]source.File, error) {
	alternatives, err := expandBraces(glob)
	if err != nil {
		return nil, retry.Permanent(fmt.Errorf("input %s: %w", l.store.URL(path.Join(base, glob)), err))
	}
	matches, err := gather(ctx, alternatives, func(ctx context.Context, glob string) ([]source.File, error) {
		return l.matchBelow(ctx, base, strings.Split(path.Clean(glob), "/"))
	})
	if err == nil && len(matches) == 0 && alternatives[0] != glob {
		return l.lookUp(ctx, path.Join(base, glob))
	}
	slices.SortFunc(matches, func(a, b source.File) int { return comparePaths(a.Path, b.Path) })
	return slices.CompactFunc(matches, func(a, b source.File) bool { return a.Path == b.Path }), err
}

// comparePaths orders paths as a walk by name meets them.
func comparePaths(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	switch {
	case i == len(a) || i == len(b):
		return len(a) - len(b)
	case a[i] == '/':
		return -1
	case b[i] == '/':
		return 1
	}
	return int(a[i]) - int(b[i])
}

// matchBelow matches the segments of a path from dir. It lists only the folders
// in which a glob applies.
func (l *lister) matchBelow(ctx context.Context, dir string, segments []string) ([]source.File, error) {
	for len(segments) > 0 && !strings.ContainsAny(segments[0], globCharacters) {
		dir, segments = path.Join(dir, segments[0]), segments[1:]
	}
	if len(segments) == 0 {
		return l.lookUp(ctx, dir)
	}
	children, err := l.children(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err == nil {
		err = l.check(ctx, dir, children)
	}
	if err != nil {
		return nil, err
	}
	matches, err := matchNames(children, segments[0])
	if err != nil {
		return nil, fmt.Errorf("input %s: %w (%w)", l.store.URL(path.Join(dir, segments[0])), ErrNoMatch, err)
	}
	if len(segments) == 1 {
		return matches, nil
	}
	matches = slices.DeleteFunc(matches, func(f source.File) bool { return !f.IsDir })
	return gather(ctx, matches, func(ctx context.Context, folder source.File) ([]source.File, error) {
		return l.matchBelow(ctx, folder.Path, segments[1:])
	})
}

// matchNames returns the files that glob matches, or else the one so named.
func matchNames(files []source.File, glob string) ([]source.File, error) {
	var matches, named []source.File
	pattern, err := hadoopglob.Compile(glob)
	for _, file := range files {
		switch name := path.Base(file.Path); {
		case err == nil && pattern.MatchString(name):
			matches = append(matches, file)
		case name == glob:
			named = append(named, file)
		}
	}
	if len(matches) == 0 && len(named) > 0 {
		return named, nil
	}
	return matches, err
}

// expandBraces multiplies out the braces that hold a slash, so that the rest of
// a glob can be matched one name at a time.
func expandBraces(glob string) ([]string, error) {
	var expanded []string
	for pending := []string{glob}; len(pending) > 0; pending = pending[1:] {
		next := pending[0]
		marks := bracesWithSlash(next)
		if marks == nil {
			expanded = append(expanded, next)
		}
		for i := 1; i < len(marks); i++ {
			pending = append(pending, next[:marks[0]]+next[marks[i-1]+1:marks[i]]+next[marks[len(marks)-1]+1:])
		}
		if len(expanded)+len(pending)-1 > maxAlternatives {
			return nil, fmt.Errorf("its braces give more than %d paths", maxAlternatives)
		}
	}
	return expanded, nil
}

// bracesWithSlash finds the first outermost braces that hold a slash, and
// returns the indexes of the two and of the commas between their alternatives.
func bracesWithSlash(glob string) (marks []int) {
	depth := 0
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				marks = []int{i}
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth > 0:
			if depth--; depth == 0 && strings.Contains(glob[marks[0]:i], "/") {
				return append(marks, i)
			}
		}
	}
	return nil
}
