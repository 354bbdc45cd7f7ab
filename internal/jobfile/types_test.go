package jobfile

import (
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
)

func TestTimesOfDayMergeIntoTheFinerUnit(t *testing.T) {
	in := func(form column.Form) column.Schema {
		return column.Schema{{Name: "at", Type: &column.Type{Kind: column.Int, Form: form}}}
	}
	for _, forms := range [][3]column.Form{{column.Millis, column.TimeOfDay, column.TimeOfDay}, {column.NanosOfDay, column.Millis, column.NanosOfDay}} {
		merged, err := mergeColumns(in(forms[0]), in(forms[1]), nil)
		if check(t, err); merged[0].Type.Form != forms[2] {
			t.Errorf("%v: got form %d", forms, merged[0].Type.Form)
		}
	}
	if _, err := mergeColumns(in(column.Plain), in(column.Millis), nil); err == nil || !strings.Contains(err.Error(), "time of day here, but int") {
		t.Errorf("a time of day after an int gives %v", err)
	}
}
