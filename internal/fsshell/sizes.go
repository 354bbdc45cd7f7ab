package fsshell

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// size spells a number as -h asks.
func (s *shell) size(n int64) string {
	if s.has("-h") {
		return inBinaryUnits(n)
	}
	return strconv.FormatInt(n, 10)
}

func inBinaryUnits(n int64) string {
	if n < 0 {
		return "-" + inBinaryUnits(-n)
	}
	const prefixes = " KMGTPE"
	for power := 1; n >= 1024; power++ {
		unit := int64(1) << (10 * power)
		switch rounded := math.Round(float64(n)/float64(unit)*10) / 10; {
		case rounded >= 1024:
		case n%unit == 0:
			return fmt.Sprintf("%d %c", n/unit, prefixes[power])
		default:
			return fmt.Sprintf("%.1f %c", rounded, prefixes[power])
		}
	}
	return strconv.FormatInt(n, 10)
}

func (s *shell) du(names []string) error {
	var rows [][]string
	if s.has("-v") {
		rows = append(rows, []string{"SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"})
	}
	addRow := func(it item) error {
		total, err := it.system.summarize(it.status)
		if err == nil {
			rows = append(rows, []string{s.size(total.bytes), s.size(total.stored), it.name})
		}
		return err
	}
	err := s.each(orDefault(names, "."), func(it item) error {
		if it.IsDir && !s.has("-s") {
			return s.eachChild(it, addRow)
		}
		return addRow(it)
	})
	s.printTable(rows, "%-*s  ", "%-*s  ", "%s")
	return err
}

func (s *shell) df(names []string) error {
	rows := [][]string{{"Filesystem", "Size", "Used", "Available", "Use%"}}
	err := s.each(orDefault(names, "/"), func(it item) error {
		size, used, available, err := it.system.capacity(it.Path)
		if err == nil {
			name := strings.Replace(strings.TrimSuffix(uriOf(it.system, "/"), "/"), "file://", "file:///", 1)
			percent := fmt.Sprint(math.Round(100*float64(used)/float64(max(size, 1))), "%")
			rows = append(rows, []string{name, s.size(size), s.size(used), s.size(available), percent})
		}
		return err
	})
	if len(rows) > 1 {
		s.printTable(rows, "%-*s", "  %*s", "  %*s", "  %*s", "  %*s")
	}
	return err
}

// printTable prints each cell by its column's format, with a * for the width.
func (s *shell) printTable(rows [][]string, formats ...string) {
	widths := make([]int, len(formats))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	for _, row := range rows {
		for i, cell := range row {
			s.printf(strings.Replace(formats[i], "*", strconv.Itoa(widths[i]), 1), cell)
		}
		s.printf("\n")
	}
}

func (s *shell) count(names []string) error {
	const quotaColumns, columns = "%12s %15s %15s %15s ", "%12s %12s %18s %s\n"
	if s.has("-v") {
		if s.has("-q") {
			s.printf(quotaColumns, "QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA")
		}
		s.printf(columns, "DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME")
	}
	return s.each(names, func(it item) error {
		total, err := it.system.summarize(it.status)
		if err != nil {
			return err
		}
		if s.has("-q") {
			names, namesLeft := s.quota(total.nameQuota, total.folders+total.files)
			space, spaceLeft := s.quota(total.spaceQuota, total.stored)
			s.printf(quotaColumns, names, namesLeft, space, spaceLeft)
		}
		s.printf(columns, s.size(total.folders), s.size(total.files), s.size(total.bytes), it.name)
		return nil
	})
}

func (s *shell) quota(limit, used int64) (quota, left string) {
	if limit < 0 {
		return "none", "inf"
	}
	return s.size(limit), s.size(limit - used)
}
