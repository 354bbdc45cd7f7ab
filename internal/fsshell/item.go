package fsshell

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/source"
)

// An item is a path that may or may not exist.
type item struct {
	name   string // as it was typed, which is how it is printed
	system fileSystem
	exists bool
	status
}

func (it item) fail(err error) error { return blame(it.name, err) }

func (it item) uri() string { return uriOf(it.system, it.Path) }

// lookUp returns the item with the status that it has now.
func (it item) lookUp() (item, error) {
	found, err := it.system.status(it.Path)
	if it.exists = err == nil; it.exists {
		it.status = found
	} else if errors.Is(err, fs.ErrNotExist) {
		it.status, err = status{File: source.File{Path: it.Path}}, nil
	}
	return it, it.fail(err)
}

// at returns the item that a relative path leads to, without its status.
func (it item) at(relative string) item {
	prefix, typed := splitName(it.name)
	to := item{name: prefix + path.Join(typed, relative), system: it.system}
	to.Path = path.Join(it.Path, relative)
	return to
}

func (it item) children() ([]item, error) {
	found, err := it.system.children(it.Path)
	items := make([]item, len(found))
	for i, child := range found {
		items[i] = it.at(path.Base(child.Path))
		items[i].status, items[i].exists = child, true
	}
	return items, it.fail(err)
}

// needParent fails unless the folder that would hold the item exists.
func (it item) needParent() error {
	parent, err := it.at("..").lookUp()
	switch {
	case err != nil:
		return err
	case !parent.exists:
		return it.fail(errMissing + reason(": `"+it.uri()+"'"))
	case !parent.IsDir:
		return parent.fail(errNotFolder)
	}
	return nil
}

// contains reports whether other is the item or lies below it.
func (it item) contains(other item) bool {
	return sameSystem(it, other) && strings.HasPrefix(other.Path+"/", strings.TrimSuffix(it.Path, "/")+"/")
}

func sameSystem(a, b item) bool { return a.system.URL("/") == b.system.URL("/") }

var uriStart = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*):(?://([^/]*)|/)`)

// splitName returns the scheme and authority of a name, if it has them, and its
// clean path.
func splitName(name string) (prefix, cleanPath string) {
	start := uriStart.FindStringSubmatch(name)
	if start == nil {
		return "", path.Clean(name)
	}
	return start[1] + "://" + start[2], path.Clean("/" + name[len(start[0]):])
}

// A qualifier turns a name into a URL, or into a local path.
type qualifier func(name string) string

func onLocalDisk(name string) string { return name }

// locate returns the item that a name spells, without its status.
func (s *shell) locate(name string, qualify qualifier) (item, error) {
	if name == "" {
		return item{}, usagef("Can not create a Path from an empty string")
	}
	store, absolute, err := s.stores.Resolve(s.ctx, qualify(name))
	if err != nil {
		return item{}, err
	}
	prefix, typed := splitName(name)
	it := item{name: prefix + typed, system: s.systemOf(store)}
	it.Path = absolute
	return it, nil
}

// expand returns what a glob matches. A plain name gives one item, even if it
// does not exist.
func (s *shell) expand(name string, qualify qualifier) ([]item, error) {
	it, err := s.locate(name, qualify)
	if err != nil {
		return nil, err
	}
	prefix, typed := splitName(name)
	special := strings.IndexAny(typed, `*?[{\`)
	if special < 0 {
		it, err = it.lookUp()
		return []item{it}, err
	}
	plain := typed[:strings.LastIndex(typed[:special], "/")+1]
	base, err := s.locate(prefix+path.Clean(plain), qualify)
	if err != nil {
		return nil, err
	}
	store := &globStore{Store: base.system, system: base.system}
	matches, err := inputsplit.Glob(s.ctx, store, base.Path, typed[len(plain):])
	items := make([]item, len(matches))
	for i, match := range matches {
		relative, _ := filepath.Rel(base.Path, match.Path) // both are absolute
		found, _ := store.seen.Load(match.Path)
		items[i] = base.at(relative)
		items[i].status, items[i].exists = found.(status), true
	}
	return items, blame(name, err)
}

// A globStore remembers what a glob meets, so that no match is looked up again.
type globStore struct {
	source.Store
	system fileSystem
	seen   sync.Map // from path to status
}

func (g *globStore) Stat(_ context.Context, path string) (source.File, error) {
	found, err := g.system.status(path)
	if err == nil {
		g.seen.Store(path, found)
	}
	return found.File, err
}

func (g *globStore) List(_ context.Context, dir string) (files []source.File, _ error) {
	children, err := g.system.children(dir)
	for _, child := range children {
		g.seen.Store(child.Path, child)
		files = append(files, child.File)
	}
	return files, err
}

// expandAll expands names before any of them is acted on, and reports those that
// fail or match nothing. Only a mistake of usage is returned.
func (s *shell) expandAll(names []string, qualify qualifier) (all []item, _ error) {
	for _, name := range names {
		items, err := s.expand(name, qualify)
		if _, ok := errors.AsType[usageError](err); ok {
			return nil, err
		}
		if err == nil && len(items) == 0 {
			err = blame(name, errMissing)
		}
		if err == nil {
			all = append(all, items...)
		} else if !s.forgives(err) {
			s.report(err)
		}
	}
	return all, nil
}

func (s *shell) forgives(err error) bool {
	return (s.verb == "rm" || s.verb == "rmr") && s.has("-f") && errors.Is(err, errMissing)
}

// eachName calls do with what the names expand to, whether it exists or not.
func (s *shell) eachName(names []string, do func(item) error) error {
	items, err := s.expandAll(names, s.config.Qualify)
	s.eachOf(items, do)
	return err
}

func (s *shell) eachOf(items []item, do func(item) error) {
	for _, it := range items {
		if s.ctx.Err() != nil {
			s.report(s.ctx.Err())
			return
		}
		if err := it.fail(do(it)); !s.forgives(err) {
			s.report(err)
		}
	}
}

// each is like eachName, but a path must exist.
func (s *shell) each(names []string, do func(item) error) error {
	return s.eachName(names, existing(do))
}

func existing(do func(item) error) func(item) error {
	return func(it item) error {
		if !it.exists {
			return errMissing
		}
		return do(it)
	}
}

// eachChild calls do with the children of a folder.
func (s *shell) eachChild(folder item, do func(item) error) error {
	children, err := folder.children()
	s.eachOf(children, do)
	return err
}

// recursively has do also applied to all below an item, except through links.
func (s *shell) recursively(do func(item) error) func(item) error {
	return func(it item) error {
		if err := do(it); err != nil || !it.IsDir || it.isLink {
			return err
		}
		return s.eachChild(it, s.recursively(do))
	}
}

// forFiles makes a verb that refuses folders.
func forFiles(do func(*shell, item) error) func(*shell, []string) error {
	return func(s *shell, names []string) error {
		return s.each(names, func(it item) error {
			if it.IsDir {
				return errIsFolder
			}
			return do(s, it)
		})
	}
}

func orDefault(names []string, fallback string) []string {
	if len(names) == 0 {
		return []string{fallback}
	}
	return names
}
