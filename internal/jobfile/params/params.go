// Package params gives meaning to a job's parameters, and to each ${...} that
// uses them.
package params

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/suggest"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/internal/units"
)

// Types are the types that a parameter can have.
var Types = []string{"string", "int", "date", "timestamp", "duration", "path"}

// A Value is that of a parameter, or of a ${...}.
type Value struct {
	expr.Param
	isPath bool

	// day is the date that it spells, if dated.
	day   expr.Date
	dated bool
}

// Parse reads text as a value of a type. Its Text reads back as the same value,
// also if text was "today".
func Parse(kind, text string, zone *time.Location) (v Value, err error) {
	if strings.TrimSpace(text) == "" {
		return v, errors.New("its value is empty")
	}
	var n int64
	switch kind {
	case "int":
		n, err = parseScalar(column.Int, text, zone)
		v = ofInt(n)
	case "date":
		var day expr.Date
		day, err = ParseDate(text, zone)
		v = ofDate(day)
	case "timestamp":
		n, err = parseScalar(column.Timestamp, text, zone)
		v = ofTime(time.UnixMicro(n).In(zone))
	case "duration":
		v.Text = text
		v.Value, err = units.ParseDuration(text)
	default:
		v = Value{Param: expr.Param{Value: text, Text: text}, isPath: kind == "path"}
	}
	return v, err
}

// ParseDate reads a date, which may be today or yesterday in zone.
func ParseDate(text string, zone *time.Location) (expr.Date, error) {
	if ago := slices.Index([]string{"today", "yesterday"}, strings.ToLower(text)); ago >= 0 {
		year, month, day := time.Now().In(zone).Date()
		return expr.Date(spelling.Days(year, int(month), day) - int64(ago)), nil
	}
	days, err := parseScalar(column.Date, text, zone)
	return expr.Date(days), err
}

func parseScalar(kind column.Kind, text string, zone *time.Location) (int64, error) {
	src, dst := column.NewVector(column.Of(column.String)), column.NewVector(column.Of(kind))
	src.AppendBytes([]byte(text))
	if failures := spelling.NewParser(spelling.Options{Zone: zone}).Parse(dst, src, nil); len(failures) > 0 {
		return 0, failures[0].Err
	}
	return dst.Ints[0], nil
}

func ofInt(n int64) Value { return Value{Param: expr.Param{Value: n, Text: strconv.FormatInt(n, 10)}} }

// HaveTime reports whether one of the values is a date or a timestamp.
func (vs Values) HaveTime() bool {
	for _, v := range vs {
		if _, isTime := v.Value.(time.Time); isTime || v.dated {
			return true
		}
	}
	return false
}

func ofTime(t time.Time) Value {
	return Value{Param: expr.Param{Value: t, Text: t.Format(time.RFC3339Nano)}}
}

func ofDate(day expr.Date) Value {
	return Value{Param: expr.Param{Value: day, Text: midnight(day).Format(time.DateOnly)}, day: day, dated: true}
}

func midnight(day expr.Date) time.Time { return time.Unix(int64(day)*86400, 0).UTC() }

// Values are a job's parameters by name.
type Values map[string]Value

// Param returns the value of what stands inside one ${...}.
func (vs Values) Param(inside string) (expr.Param, error) {
	values, days, err := vs.evaluate(inside)
	if err != nil {
		return expr.Param{}, err
	} else if days != nil {
		return expr.Param{}, errRange
	}
	return values[0].Param, nil
}

// evaluate returns the value of TERM [| FORMAT], or those of TERM .. TERM
// [| FORMAT] together with their days.
func (vs Values) evaluate(inside string) (values []Value, days []expr.Date, err error) {
	terms, format, formatted := strings.Cut(inside, "|")
	from, to, isRange := strings.Cut(terms, "..")
	first, err := vs.term(from)
	if err != nil {
		return nil, nil, err
	}
	if values = []Value{first}; isRange {
		last, err := vs.term(to)
		if err != nil {
			return nil, nil, err
		}
		if values, err = Range(first, last); err != nil {
			return nil, nil, err
		}
		for _, v := range values {
			days = append(days, v.Value.(expr.Date))
		}
	}
	for i := 0; formatted && i < len(values) && err == nil; i++ {
		values[i], err = values[i].format(strings.TrimSpace(format))
	}
	return values, days, err
}

// mostDays is a century.
const mostDays = 36_600

// Range returns the dates from first to last, both included.
func Range(first, last Value) (dates []Value, _ error) {
	from, isDate := first.Value.(expr.Date)
	to, isAlsoDate := last.Value.(expr.Date)
	switch {
	case !isDate || !isAlsoDate:
		return nil, errors.New("both ends of a range must be dates")
	case to < from:
		return nil, fmt.Errorf("the range from %s to %s ends before it starts", first.Text, last.Text)
	case to-from >= mostDays:
		return nil, fmt.Errorf("the range from %s to %s is above the limit of %d days", first.Text, last.Text, mostDays)
	}
	for day := from; day <= to; day++ {
		dates = append(dates, ofDate(day))
	}
	return dates, nil
}

// term returns the value of NAME, or of NAME + AMOUNT or NAME - AMOUNT.
func (vs Values) term(text string) (Value, error) {
	parts := regexp.MustCompile(`^\s*(\w+)\s*(?:([-+])\s*(\w[\w. ]*?))?\s*$`).FindStringSubmatch(text)
	if parts == nil {
		return Value{}, errors.New("write ${name}, ${day - 1d}, ${day | %Y/%m/%d} or ${day - 6d .. day}")
	}
	v, ok := vs[parts[1]]
	if !ok {
		return Value{}, fmt.Errorf("unknown parameter %q%s", parts[1], suggest.Hint(parts[1], slices.Collect(maps.Keys(vs))))
	} else if parts[2] == "" {
		return v, nil
	}
	amount := parts[3]
	if other, ok := vs[amount]; ok {
		amount = other.Text
	}
	if parts[2] == "-" {
		return v.add(amount, -1)
	}
	return v.add(amount, 1)
}

func (v Value) add(amount string, sign int64) (Value, error) {
	if n, ok := v.Value.(int64); ok {
		step, err := strconv.ParseInt(amount, 10, 32)
		sum := n + sign*step
		if overflows := (sum < n) != (sign*step < 0); err == nil && !overflows {
			return ofInt(sum), nil
		}
		return v, fmt.Errorf("cannot add %q to the int %d", amount, n)
	}
	span, err := units.ParseDuration(amount)
	if err != nil {
		return v, err
	}
	switch value := v.Value.(type) {
	case expr.Date:
		if span%units.Day != 0 {
			return v, fmt.Errorf("a date moves by whole days, not by %s", amount)
		}
		return ofDate(value + expr.Date(sign*int64(span/units.Day))), nil
	case time.Time:
		// As in SQL, a day across a clock change is not 24 hours.
		if span%units.Day == 0 && strings.ContainsAny(strings.ReplaceAll(strings.ToLower(amount), "second", ""), "dw") {
			return ofTime(value.AddDate(0, 0, int(sign*int64(span/units.Day)))), nil
		}
		return ofTime(value.Add(time.Duration(sign) * span)), nil
	}
	return v, errors.New("only an int, a date or a timestamp can be added to")
}

func (v Value) format(format string) (Value, error) {
	t, ok := v.Value.(time.Time)
	if day, isDate := v.Value.(expr.Date); isDate {
		t = midnight(day)
	} else if !ok {
		return v, errors.New("only a date or a timestamp takes a format")
	}
	if err := spelling.CheckFormat(format); err != nil {
		return v, err
	}
	text := string(spelling.NewLayout(format, t.Location()).Append(nil, t.UnixMicro()))
	if text == "" {
		return v, errors.New("the format is empty")
	}
	v.Param, v.isPath = expr.Param{Value: text, Text: text}, true // any slash in it is the job's own
	return v, nil
}
