package jobfile

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
)

// Of a struct that a job only takes fields from, a scan decodes just those.

// A fieldPath is the names that lead through structs to a field. An empty one is the whole.
type fieldPath = []string

// needFields marks some fields of a column as needed, or all of it if there are none.
func (r *relation) needFields(i int, paths ...fieldPath) {
	if r.needed[i] = true; len(paths) == 0 {
		paths = []fieldPath{nil}
	}
	for _, path := range paths {
		if !slices.ContainsFunc(r.fields[i], func(known fieldPath) bool { return slices.Equal(known, path) }) {
			r.fields[i] = append(r.fields[i], path)
		}
	}
}

// withOnly returns t with a name that no file has for each field that no path leads
// into. So that field keeps its place, and is read as nulls.
func withOnly(t *column.Type, paths []fieldPath) *column.Type {
	if t.Kind != column.Struct || slices.ContainsFunc(paths, func(p fieldPath) bool { return len(p) == 0 }) {
		return t
	}
	fields := slices.Clone(t.Fields)
	for i, field := range fields {
		var inner []fieldPath
		for _, p := range paths {
			if p[0] == field.Name {
				inner = append(inner, p[1:])
			}
		}
		if inner == nil {
			fields[i].Name = "\x00" + field.Name
		} else {
			fields[i].Type = withOnly(field.Type, inner)
		}
	}
	return column.StructOf(fields)
}
