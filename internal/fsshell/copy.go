package fsshell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// A transfer is the operands of a verb that copies or moves.
type transfer struct {
	sources     []string
	destination string
}

// transferOf takes the last operand as the destination, unless it is the only one.
func transferOf(operands []string) transfer {
	if len(operands) == 1 {
		return transfer{operands, "."}
	}
	return transfer{operands[:len(operands)-1], operands[len(operands)-1]}
}

func (t transfer) readsStdin() bool { return len(t.sources) == 1 && t.sources[0] == "-" }

// destination returns the one item that a name stands for.
func (s *shell) destination(name string, qualify qualifier) (item, error) {
	matches, err := s.expand(name, qualify)
	switch {
	case len(matches) == 0 && (err == nil || errors.Is(err, errMissing)):
		it, err := s.locate(name, qualify) // no glob after all
		return it, err
	case err != nil:
		return item{}, err
	case len(matches) > 1:
		return item{}, blame(name, reason("Too many matches"))
	}
	return matches[0], nil
}

// eachTransfer calls do with each source and the place that it is to have: the
// destination, or its own name inside that if it is a folder.
func (s *shell) eachTransfer(t transfer, fromWhere, toWhere qualifier, do func(from, to item) error) error {
	destination, err := s.destination(t.destination, toWhere)
	if err != nil {
		return err
	}
	sources, err := s.expandAll(t.sources, fromWhere)
	if err != nil {
		return err
	}
	namesFolder := path.Base(t.destination) == "." || t.destination[len(t.destination)-1] == '/'
	switch {
	case destination.IsDir:
	case len(sources) > 1 && destination.exists:
		return destination.fail(errNotFolder)
	case len(sources) > 1:
		return destination.fail(errMissing)
	case destination.exists && !s.has("-f"):
		return destination.fail(errExists)
	case namesFolder && !destination.exists:
		return blame(t.destination, errMissing+reason(": `"+destination.uri()+"'"))
	default:
		if err := destination.needParent(); err != nil {
			return err
		}
	}
	s.eachOf(sources, existing(func(from item) (err error) {
		to := destination
		if to.IsDir {
			if to, err = to.at(path.Base(from.Path)).lookUp(); err != nil {
				return err
			}
		}
		return do(from, to)
	}))
	return nil
}

func (s *shell) cp(operands []string) error {
	return s.eachTransfer(transferOf(operands), s.config.Qualify, s.config.Qualify, s.copyTree)
}

func (s *shell) get(operands []string) error {
	return s.eachTransfer(transferOf(operands), s.config.Qualify, onLocalDisk, s.copyTree)
}

func (s *shell) put(operands []string) error {
	t := transferOf(operands)
	if !t.readsStdin() {
		return s.eachTransfer(t, onLocalDisk, s.config.Qualify, s.copyTree)
	}
	to, err := s.destination(t.destination, s.config.Qualify)
	if err == nil && to.IsDir {
		to, err = to.at("-").lookUp()
	}
	if err != nil {
		return err
	}
	return s.writeFile(to, from(s.stdin))
}

// moveFromLocal deletes a source only once all of it has been copied.
func (s *shell) moveFromLocal(operands []string) error {
	return s.eachTransfer(transferOf(operands), onLocalDisk, s.config.Qualify, func(from, to item) error {
		if to.IsDir {
			return to.fail(errExists)
		}
		if err := checkApart(from, to); err != nil {
			return err
		}
		failedBefore := s.failed
		defer func() { s.failed = s.failed || failedBefore }()
		s.failed = false
		if err := s.copyTree(from, to); err != nil || s.failed {
			return err
		}
		return from.system.remove(from.status, true)
	})
}

func (s *shell) mv(operands []string) error {
	return s.eachTransfer(transferOf(operands), s.config.Qualify, s.config.Qualify, func(from, to item) error {
		if !sameSystem(from, to) {
			return reason("Does not match target filesystem")
		}
		if to.exists {
			return to.fail(errExists)
		}
		if err := checkApart(from, to); err != nil {
			return err
		}
		return from.system.rename(from.status, to.Path)
	})
}

func checkApart(from, to item) error {
	both := from.name + "' to `" + to.name
	switch from, to := from.resolved(), to.resolved(); {
	case !from.contains(to):
		return nil
	case from.Path == to.Path:
		return blame(both, reason("are identical"))
	}
	return blame(both, reason("is a subdirectory of itself"))
}

// resolved follows local links.
func (it item) resolved() item {
	if linker, ok := it.system.(source.Linker); ok {
		if target, err := linker.RealPath(it.Path); err == nil {
			it.Path = target
		}
	}
	return it
}

func (s *shell) copyTree(from, to item) (err error) {
	if from.IsDir {
		err = s.copyFolder(from, to)
	} else {
		err = s.copyFile(from, to)
	}
	if err != nil || !s.has("-p") {
		return err
	}
	return to.fail(preserve(from.status, to))
}

func (s *shell) copyFolder(from, to item) error {
	if err := checkApart(from, to); err != nil {
		return err
	}
	if to.exists && !to.IsDir {
		return to.fail(errNotFolder)
	}
	if err := to.system.mkdirAll(to.Path); err != nil {
		return to.fail(err)
	}
	return s.eachChild(from, func(child item) (err error) {
		target := to.at(path.Base(child.Path))
		if to.exists {
			if target, err = target.lookUp(); err != nil {
				return err
			}
		}
		return s.copyTree(child, target)
	})
}

// copyFile starts again when a DataNode fails, which the store leaves to us.
func (s *shell) copyFile(from, to item) (err error) {
	const attempts = 3
	for range attempts {
		err = s.writeFile(to, func(w io.Writer) error { return s.copyTo(w, from) })
		if _, isHDFS := to.system.(hdfsSystem); err == nil || !isHDFS || from.unsized || retry.IsPermanent(err) || s.ctx.Err() != nil {
			break
		}
	}
	return err
}

func (s *shell) writeFile(to item, fill func(io.Writer) error) error {
	if to.exists && (to.IsDir || !s.has("-f")) {
		return to.fail(errExists)
	}
	return to.fail(to.system.write(to.Path, s.has("-f"), fill))
}

// preserve gives a copy the times and the mode of its model, and the owner if
// this user may.
func preserve(model status, to item) error {
	if err := to.system.setTimes(to.Path, model.ModTime, model.accessed); err != nil {
		return err
	}
	if err := to.system.chmod(to.Path, model.mode); err != nil {
		return err
	}
	if err := to.system.chown(to.Path, model.owner, model.group); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errNoSuchOwner) {
		return err
	}
	return nil
}

func (s *shell) getmerge(operands []string) error {
	t := transferOf(operands)
	to, err := s.destination(t.destination, onLocalDisk)
	if err != nil {
		return err
	} else if to.IsDir {
		return to.fail(errIsFolder)
	}
	var files []item
	err = s.each(t.sources, func(it item) error {
		if !it.IsDir {
			files = append(files, it)
			return nil
		}
		children, err := it.children()
		files = append(files, slices.DeleteFunc(children, func(child item) bool { return child.IsDir })...)
		return err
	})
	if err != nil || s.failed {
		return err
	}
	return to.fail(to.system.write(to.Path, true, func(w io.Writer) (err error) {
		for i := 0; i < len(files) && err == nil; i++ {
			err = s.copyTo(w, files[i])
			if err == nil && s.has("-nl") && (files[i].Size > 0 || !s.has("-skip-empty-file")) {
				_, err = fmt.Fprintln(w)
			}
		}
		return err
	}))
}

func (s *shell) appendToFile(operands []string) error {
	t := transferOf(operands)
	to, err := s.destination(t.destination, s.config.Qualify)
	if err != nil {
		return err
	} else if to.IsDir {
		return to.fail(errIsFolder)
	}
	add := func(_ source.File, r io.Reader) error {
		if to.exists {
			return to.fail(to.system.append(to.Path, r))
		}
		err := to.system.write(to.Path, false, from(r))
		to.exists = err == nil
		return to.fail(err)
	}
	if t.readsStdin() {
		return add(source.File{}, s.stdin)
	}
	sources, err := s.expandAll(t.sources, onLocalDisk)
	if i := slices.IndexFunc(sources, func(it item) bool { return !it.exists }); i >= 0 {
		return sources[i].fail(errMissing)
	}
	for i := 0; i < len(sources) && err == nil && !s.failed; i++ {
		if err = checkApart(sources[i], to); err == nil {
			err = s.read(sources[i], 0, math.MaxInt64, add)
		}
	}
	return err
}
