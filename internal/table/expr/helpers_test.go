package expr_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// A table is a batch with its scope.
type table struct {
	expr.Scope
	batch column.Batch
}

func newTable(t testing.TB, zone string) *table {
	location, err := time.LoadLocation(zone)
	require.NoError(t, err)
	return &table{Scope: expr.Scope{Zone: location, Param: lookUp}, batch: column.Batch{Len: 1}}
}

func lookUp(inside string) (expr.Param, error) {
	p, ok := map[string]expr.Param{
		"day":  {Value: expr.Date(spelling.Days(2026, 3, 1)), Text: "2026-03-01"},
		"name": {Value: "x' or '1' = '1", Text: "x' or '1' = '1"},
		"n":    {Value: int64(3), Text: "3"},
		"idle": {Value: 30 * time.Minute, Text: "30m"},
	}[inside]
	if !ok {
		return p, fmt.Errorf("unknown parameter %q", inside)
	}
	return p, nil
}

// add makes a column of the values of constant expressions.
func (tb *table) add(t testing.TB, name, typeName string, values ...string) *table {
	typ, err := expr.ParseType(typeName)
	require.NoError(t, err)
	v := column.NewVector(typ)
	for _, value := range values {
		e, err := tb.Compile(fmt.Sprintf("cast(%s as %s)", value, typeName))
		require.NoError(t, err, value)
		one, _ := e.NewEvaluator().Eval(&column.Batch{Len: 1})
		v.AppendAll(one)
	}
	return tb.addVector(name, v)
}

func (tb *table) addVector(name string, v *column.Vector) *table {
	tb.Columns = append(tb.Columns, column.Field{Name: name, Type: v.Type})
	tb.batch.Columns, tb.batch.Len = append(tb.batch.Columns, v), v.Len
	return tb
}

func (tb *table) addUndeclared(name string, kind column.Kind, values ...string) *table {
	v := column.NewVector(&column.Type{Kind: kind, Undeclared: true})
	for _, value := range values {
		v.AppendBytes([]byte(value))
	}
	return tb.addVector(name, v)
}

// spell gives each row's value as text, NULL, or "! " and the reason that it failed.
func (tb *table) spell(v *column.Vector, failures []expr.Failure) []string {
	printer, texts := spelling.NewPrinter(tb.Zone), make([]string, v.Len)
	for i := range texts {
		if texts[i] = "NULL"; !v.IsNull(i) {
			texts[i] = string(printer.Append(nil, v, i))
		}
	}
	for _, f := range failures {
		texts[f.Row] = "! " + f.Err().Error()
	}
	return texts
}

func (tb *table) eval(t testing.TB, text string) []string {
	e, err := tb.Compile(text)
	require.NoError(t, err, text)
	return tb.spell(e.NewEvaluator().Eval(&tb.batch))
}
