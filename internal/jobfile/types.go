package jobfile

import (
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

var undeclaredText = &column.Type{Kind: column.String, Undeclared: true}

func typeName(t *column.Type) string {
	if t.Undeclared {
		return "undeclared text"
	}
	return t.String()
}

// mergeColumns returns the columns of two files together. Declared ones are read
// as their declared type, so theirs need not agree.
func mergeColumns(have, more column.Schema, declared []string) (column.Schema, error) {
	if slices.EqualFunc(have, more, func(a, b column.Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }) {
		return have, nil
	}
	merged := slices.Clone(have)
	for _, field := range more {
		i := have.Index(field.Name)
		// Names that differ only in case are two columns if one file has both.
		isNew := i < 0 || have[i].Name != field.Name && more[more.Index(have[i].Name)].Name == have[i].Name
		if isNew {
			merged = append(merged, field)
		} else if common := commonType(have[i].Type, field.Type); common != nil {
			merged[i].Type = common
		} else if !slices.ContainsFunc(declared, func(name string) bool { return have.Index(name) == i }) {
			return nil, fmt.Errorf(`the column %s is of type %s here, but %s in the files before; declare it in "columns"`,
				field.Name, typed.Describe(field.Type), typed.Describe(have[i].Type))
		}
	}
	return merged, nil
}

// commonType returns the type that holds the values of two others without loss,
// if they differ only in width. Otherwise it returns nil.
func commonType(a, b *column.Type) *column.Type {
	switch {
	case a.Equal(b):
		if a.Undeclared {
			return b
		}
		return a
	case a.Kind == column.Null:
		return b
	case b.Kind == column.Null:
		return a
	case isText(a) && isText(b):
		return &column.Type{Kind: column.String, Undeclared: a.Undeclared && b.Undeclared}
	case a.Kind != b.Kind:
		return nil
	case a.Kind == column.Decimal:
		scale := max(a.Scale, b.Scale)
		return column.DecimalOf(min(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, column.MaxDigits), scale)
	case a.Kind == column.Struct:
		fields, err := mergeColumns(a.Fields, b.Fields, nil)
		if err != nil {
			return nil
		}
		return column.StructOf(fields)
	case len(a.Fields) > 0:
		common := &column.Type{Kind: a.Kind, Fields: slices.Clone(a.Fields)}
		for i, field := range b.Fields {
			if common.Fields[i].Type = commonType(a.Fields[i].Type, field.Type); common.Fields[i].Type == nil {
				return nil
			}
		}
		return common
	case a.Form == column.Nanos && a.Zoneless == b.Zoneless:
		return a
	case b.Form == column.Nanos && a.Zoneless == b.Zoneless:
		return b
	case a.IsTimeOfDay() && b.IsTimeOfDay():
		return &column.Type{Kind: column.Int, Form: max(a.Form, b.Form)} // the finer unit
	case a.IsTimeOfDay() || b.IsTimeOfDay():
		return nil
	}
	return commonType(expr.Plain(a), expr.Plain(b))
}

func isText(t *column.Type) bool { return t.Kind == column.String || t.Undeclared }
