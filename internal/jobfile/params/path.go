package params

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/table/expr"
)

var errRange = errors.New("a range of days can stand only in the path of an input")

const globCharacters = `*?[]{}\`

// A Path is a path with its parameters filled in.
type Path struct {
	Text string

	// Fixed is its start, up to the first glob or the first ${...} that is not
	// itself a path.
	Fixed string

	// Day is the first day of a range that gives this path, or without a range the
	// earliest date in it. Dated says that there is one.
	Day   expr.Date
	Dated bool

	inRange bool
}

// A piece is text of a template, or the values of one ${...} in it.
type piece struct {
	values []Value
	fixed  bool
}

// Paths returns what a template stands for: one path, or one for each day of its
// range. Days that give the same path give it once.
func (vs Values) Paths(template string) ([]Path, error) {
	pieces, days, err := vs.cut(template)
	if err != nil {
		return nil, err
	}
	var paths []Path
	seen := map[string]bool{}
	for i := range max(len(days), 1) {
		p, fixed := Path{inRange: days != nil}, true
		for _, piece := range pieces {
			v := piece.values[min(i, len(piece.values)-1)]
			if !v.isPath && (strings.ContainsAny(v.Text, "/"+globCharacters) || strings.Trim(v.Text, ".") == "") {
				return nil, fmt.Errorf("the value %q would change where the path leads; only a parameter of type path may", v.Text)
			}
			if p.Text, fixed = p.Text+v.Text, fixed && piece.fixed; fixed {
				p.Fixed = p.Text
			}
			if v.dated && (!p.Dated || v.day < p.Day) {
				p.Day, p.Dated = v.day, true
			}
		}
		if glob := strings.IndexAny(p.Fixed, globCharacters); glob >= 0 {
			p.Fixed = p.Fixed[:glob]
		}
		if p.inRange {
			p.Day = days[i]
		}
		if !seen[p.Text] {
			paths, seen[p.Text] = append(paths, p), true
		}
	}
	return paths, nil
}

// Path is like Paths, for a template that may have no range.
func (vs Values) Path(template string) (string, error) {
	paths, err := vs.Paths(template)
	if err != nil {
		return "", err
	} else if paths[0].inRange {
		return "", errRange
	}
	return paths[0].Text, nil
}

// Text fills in the parameters of any other text.
func (vs Values) Text(template string) (string, error) {
	pieces, days, err := vs.cut(template)
	if days != nil {
		return "", errRange
	}
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.values[0].Text)
	}
	return text.String(), err
}

func (vs Values) cut(template string) (pieces []piece, days []expr.Date, _ error) {
	for {
		text, rest, found := strings.Cut(template, "${")
		pieces = append(pieces, piece{[]Value{{Param: expr.Param{Text: text}, isPath: true}}, true})
		if !found {
			return pieces, days, nil
		}
		var inside string
		if inside, template, found = strings.Cut(rest, "}"); !found {
			return nil, nil, errors.New("a ${ is not closed")
		}
		values, ownDays, err := vs.evaluate(inside)
		if err != nil {
			return nil, nil, err
		}
		if ownDays != nil {
			if days != nil && !slices.Equal(days, ownDays) {
				return nil, nil, errors.New("the ranges in one path must cover the same days")
			}
			days = ownDays
		}
		pieces = append(pieces, piece{values, vs[strings.TrimSpace(inside)].isPath})
	}
}
