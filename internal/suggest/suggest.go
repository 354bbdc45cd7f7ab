// Package suggest finds the known name that a mistyped one most likely meant.
//
// Names are compared without regard to case, by how many letters must be added,
// dropped, changed or swapped with a neighbor.
package suggest

import (
	"fmt"
	"strings"
)

// longest bounds the work that one name can cause.
const longest = 100

// Nearest returns the known name closest to name, or "" if none is close.
// Of equally close names it returns the first in the alphabet.
func Nearest(name string, known []string) string {
	typed := []rune(strings.ToLower(name))
	if len(typed) > longest {
		return ""
	}
	allowed := (len(typed) + 2) / 3
	best, least := "", allowed+1
	for _, candidate := range known {
		meant := []rune(strings.ToLower(candidate))
		d := distance(typed, meant)
		if d >= max(len(typed), len(meant)) {
			continue // nothing in common
		}
		if len(typed) > 2 && strings.Contains(string(meant), string(typed)) {
			d = min(d, allowed)
		}
		if d < least || d == least && candidate < best {
			best, least = candidate, d
		}
	}
	return best
}

// Hint returns `; did you mean "NAME"?` for the end of a message, or "" if no
// known name is close.
func Hint(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// distance is the optimal string alignment distance.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
