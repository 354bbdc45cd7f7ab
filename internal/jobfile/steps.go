package jobfile

import (
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/jobfile/document"
)

// A step is one entry of a list of steps.
type step struct {
	document.Fields
	kind *stepKind
}

// value returns what follows the step's own key.
func (s step) value() document.Node { return s.Need(s.kind.name) }

// inner returns the keys of a step whose value is a mapping.
func (s step) inner() document.Fields {
	switch s.kind.name {
	case "window":
		return s.value().Fields("per", "order", "set")
	case "sessionize":
		return s.value().Fields("per", "time", "gap", "as")
	}
	return s.value().Fields("per", "order", "rows")
}

// A stepKind says which keys may stand beside a step's own, and plans the step.
type stepKind struct {
	name       string
	companions []string
	plan       func(p *planner, in *relation, s step) *relation
}

// stepKinds is a function because steps have inputs, which have steps.
func stepKinds() []*stepKind {
	return []*stepKind{
		{"where", nil, (*planner).where},
		{"set", nil, (*planner).set},
		{"select", nil, (*planner).selectColumns},
		{"drop", nil, (*planner).drop},
		{"parse", []string{"column", "columns", "near"}, (*planner).parseLines},
		{"explode", []string{"as", "keep_empty"}, (*planner).explode},
		{"group", []string{"aggregate"}, (*planner).group},
		{"aggregate", nil, (*planner).group},
		{"keep_first", nil, (*planner).keep},
		{"keep_last", nil, (*planner).keep},
		{"window", nil, (*planner).window},
		{"sessionize", nil, (*planner).sessionize},
		{"join", []string{"by", "kind"}, (*planner).join},
		{"lookup", []string{"by"}, (*planner).join},
		{"union", nil, (*planner).union},
		{"sort", nil, (*planner).sort},
		{"limit", nil, (*planner).limit},
		{"pipe", []string{"columns"}, (*planner).pipe},
	}
}

func (j *job) loadSteps(list document.Node) []step {
	steps := make([]step, len(list.List()))
	for i, n := range list.List() {
		steps[i] = loadStep(n)
		switch s := steps[i]; s.kind.name {
		case "keep_first", "keep_last", "window", "sessionize":
			s.inner()
		case "join", "lookup":
			j.input(s.value())
		case "union":
			for _, item := range s.value().List() {
				j.input(item)
			}
		}
	}
	return steps
}

func loadStep(n document.Node) step {
	entries := n.Entries()
	if len(entries) == 0 {
		n.Fail("the step is empty")
	}
	var names []string
	for _, kind := range stepKinds() {
		names = append(names, kind.name)
	}
	isStep := func(e document.Entry) bool { return slices.Contains(names, strings.ToLower(e.Key.Text())) }
	for _, kind := range stepKinds() {
		keys := append([]string{kind.name}, kind.companions...)
		if !slices.ContainsFunc(entries, func(e document.Entry) bool { return strings.EqualFold(e.Key.Text(), kind.name) }) {
			continue
		}
		isOwn := func(e document.Entry) bool { return slices.Contains(keys, strings.ToLower(e.Key.Text())) }
		for _, entry := range entries[1:] {
			if isStep(entry) && isStep(entries[0]) && (!isOwn(entry) || !isOwn(entries[0])) {
				entry.Key.Fail("this is a step of its own, so start its line with -")
			}
		}
		return step{Fields: n.Fields(keys...), kind: kind}
	}
	entries[0].Key.OneOf("step", names...)
	return step{}
}

func (p *planner) apply(r *relation, steps []step) *relation {
	for _, s := range steps {
		r = s.kind.plan(p, r, s)
	}
	return r
}
