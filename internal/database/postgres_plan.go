package database

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"regexp"
	"strings"
)

// Each range runs the input's query for itself. A shared snapshot makes the ranges add
// up only if that query gives the same rows every time, which its plan tells.

// A plan is how the server would read an input, in JSON.
type plan string

func (c *postgresConn) explain(ctx context.Context, columns string) (plan, error) {
	lines, err := c.values(ctx, c.reader.over("explain (verbose, format json) select "+columns, ""))
	return plan(strings.Join(lines, "")), err
}

// rows returns the planner's estimate, which is at least 1.
func (p plan) rows() (float64, error) {
	var top [1]struct {
		Plan struct {
			Rows float64 `json:"Plan Rows"`
		}
	}
	err := json.Unmarshal([]byte(p), &top)
	return max(top[0].Plan.Rows, 1), err
}

const (
	// unsteady matches the steps that read outside the snapshot, draw lots, or pick
	// and number rows in an order that may have ties; and the clock's keywords.
	unsteady = `"Node Type": "(Foreign Scan|Sample Scan|Limit|WindowAgg|Unique)"|\b(CURRENT_DATE|(CURRENT_|LOCAL)TIME(STAMP)?)\b`

	functionCall = `([\w$]+)\(|\\"([^"]+)\\"\(`

	// The clock's functions count as stable, but only within one transaction.
	anyVolatile = `select exists (select from pg_proc where proname = any (string_to_array($1, '"'))
		and (provolatile = 'v' or proname in ('now', 'transaction_timestamp', 'statement_timestamp')))`
)

// repeats reports whether a plan gives the same rows on every connection that has the
// snapshot. In doubt it says no, which costs only time.
func (c *postgresConn) repeats(ctx context.Context, p plan) (bool, error) {
	if regexp.MustCompile(unsteady).MatchString(string(p)) {
		return false, nil
	}
	var called []string
	for _, name := range regexp.MustCompile(functionCall).FindAllStringSubmatch(string(p), -1) {
		called = append(called, name[1]+name[2])
	}
	volatile, err := c.values(ctx, statement{anyVolatile, []driver.Value{strings.Join(called, `"`)}})
	return err == nil && volatile[0] == "f", err
}
