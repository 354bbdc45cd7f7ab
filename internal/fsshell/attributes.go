package fsshell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/source"
)

// change applies do to paths, and with -R to all below them but links, which may
// lead out of the tree.
func (s *shell) change(names []string, do func(item) error) error {
	if !s.has("-R") {
		return s.each(names, do)
	}
	return s.each(names, s.recursively(func(it item) error {
		if it.isLink {
			return nil
		}
		return do(it)
	}))
}

func (s *shell) chmod(operands []string) error {
	adjust, ok := parseMode(operands[0])
	if !ok {
		return usagef("chmod : mode '%s' does not match the expected pattern.", operands[0])
	}
	return s.change(operands[1:], func(it item) error {
		if mode := adjust(it.mode, it.IsDir); mode != it.mode {
			return it.system.chmod(it.Path, mode)
		}
		return nil
	})
}

// parseMode returns the change that an octal or a symbolic mode makes.
func parseMode(text string) (adjust func(mode uint32, isFolder bool) uint32, ok bool) {
	if regexp.MustCompile(`^\+?[01]?[0-7]{3}$`).MatchString(text) {
		mode, _ := strconv.ParseInt(text, 8, 32)
		return func(uint32, bool) uint32 { return uint32(mode) }, true
	}
	const clause = `([ugoa]*)([-+=])([rwxXt]*)`
	if !regexp.MustCompile(`^` + clause + `(,` + clause + `)*$`).MatchString(text) {
		return nil, false
	}
	clauses := regexp.MustCompile(clause).FindAllStringSubmatch(text, -1)
	return func(mode uint32, isFolder bool) uint32 {
		rights := map[rune]uint32{'r': 0o444, 'w': 0o222, 'x': 0o111, 't': sticky}
		if isFolder || mode&0o111 != 0 {
			rights['X'] = 0o111
		}
		for _, clause := range clauses {
			mode = applyClause(mode, clause[1], clause[2], union(clause[3], rights))
		}
		return mode
	}, true
}

func applyClause(mode uint32, who, operator string, rights uint32) uint32 {
	whose := union(who, map[rune]uint32{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777})
	if who == "" {
		whose = 0o777
	}
	switch rights &= whose | sticky; operator {
	case "+":
		return mode | rights
	case "-":
		return mode &^ rights
	}
	return mode&^whose | rights
}

func union(letters string, meanings map[rune]uint32) (bits uint32) {
	for _, letter := range letters {
		bits |= meanings[letter]
	}
	return bits
}

func spellMode(mode uint32) string {
	letters := []byte("rwxrwxrwx")
	for i := range letters {
		if mode&(0o400>>i) == 0 {
			letters[i] = '-'
		}
	}
	if mode&sticky != 0 {
		letters[8] = "Tt"[mode&1]
	}
	return string(letters)
}

func (s *shell) chown(operands []string) error {
	owner, group, _ := strings.Cut(operands[0], ":")
	return s.setOwner(owner, group, operands[1:])
}

func (s *shell) chgrp(operands []string) error { return s.setOwner("", operands[0], operands[1:]) }

func (s *shell) setOwner(owner, group string, names []string) error {
	if !regexp.MustCompile(`^[-_./@a-zA-Z0-9]+$`).MatchString(owner + group) {
		return usagef("'%s:%s' does not match expected pattern for [owner][:group].", owner, group)
	}
	return s.change(names, func(it item) error { return it.system.chown(it.Path, owner, group) })
}

func (s *shell) setrep(operands []string) error {
	replicas, err := strconv.ParseUint(operands[0], 10, 15)
	if err != nil || replicas == 0 {
		return usagef("replication must be >= 1")
	}
	var files []item
	err = s.each(operands[1:], s.recursively(func(it item) error {
		if it.IsDir {
			return nil
		}
		if err := it.system.setReplication(it.Path, int(replicas)); err != nil {
			return err
		}
		s.printf("Replication %d set: %s\n", replicas, it.name)
		files = append(files, it)
		return nil
	}))
	if s.has("-w") {
		s.eachOf(files, func(it item) error { return s.awaitReplicas(it, int(replicas)) })
	}
	return err
}

func (s *shell) awaitReplicas(it item, replicas int) error {
	s.printf("Waiting for %s ...", it.name)
	for s.stdout.Flush() == nil {
		file, err := it.system.Stat(s.ctx, it.Path)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(file.Blocks, func(block source.Block) bool { return len(block.Replicas) != replicas }) {
			break
		}
		time.Sleep(time.Second)
	}
	s.printf(" done\n")
	return nil
}

func (s *shell) touch(names []string) (err error) {
	when := time.Now()
	if s.has("-t") {
		if when, err = time.ParseInLocation("20060102:150405", s.flags["-t"], time.Local); err != nil {
			return usagef("Unable to parse the specified timestamp %s. The expected format is yyyyMMdd:HHmmss", s.flags["-t"])
		}
	}
	modified, accessed := when, when
	if s.has("-a") && !s.has("-m") {
		modified = time.Time{}
	} else if s.has("-m") && !s.has("-a") {
		accessed = time.Time{}
	}
	return s.eachName(names, func(it item) error {
		if !it.exists {
			if s.has("-c") {
				return nil
			}
			if err := createEmpty(it); err != nil {
				return err
			}
		}
		return it.system.setTimes(it.Path, modified, accessed)
	})
}
