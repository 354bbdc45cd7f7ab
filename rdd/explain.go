package rdd

import (
	"context"
	"fmt"
	"strings"
)

// Explain describes how d would be computed: its stages in the order in which
// they run, and in each the operators that are fused, with their partitioners,
// their caches and the shuffles that they skip. It lists files but reads none.
func Explain[T any](ctx context.Context, d *Dataset[T]) (string, error) {
	if err := d.planned(ctx); err != nil {
		return "", err
	}
	e := explainer{stages: map[*node]int{}}
	e.stage(d.node, d.vertex.Partitions)
	return e.text.String(), nil
}

type explainer struct {
	text   strings.Builder
	stages map[*node]int // by their last node
}

// stage describes the stage that ends at last, after those that it reads.
func (e *explainer) stage(last *node, tasks int) int {
	if number, ok := e.stages[last]; ok {
		return number
	}
	var lines []string
	seen := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if seen[n] {
			return
		}
		seen[n] = true
		var notes []string
		for i, parent := range n.parents {
			if dep := n.vertex.Deps[i]; dep.Shuffle != nil {
				notes = append(notes, fmt.Sprint("shuffle from stage ", e.stage(parent, dep.Parent.Partitions)))
			} else if !dep.Unused {
				visit(parent)
			}
		}
		lines = append(lines, n.explain(notes))
	}
	visit(last)
	e.stages[last] = len(e.stages) + 1
	fmt.Fprintf(&e.text, "Stage %d, tasks: %d\n%s", len(e.stages), tasks, strings.Join(lines, ""))
	return len(e.stages)
}

func (n *node) explain(notes []string) string {
	if n.details != "" {
		notes = append(notes, n.details)
	}
	if n.layout != nil {
		notes = append(notes, "partitioned by "+n.layout.String())
	}
	if level := StorageLevel(n.storage.Load()); level != 0 {
		notes = append(notes, "persisted "+level.String())
	}
	line := fmt.Sprintf("  %s at %s", n.vertex.Op, n.vertex.Site)
	if len(notes) > 0 {
		line += ": " + strings.Join(notes, ", ")
	}
	return line + "\n"
}
