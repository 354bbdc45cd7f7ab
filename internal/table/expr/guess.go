package expr

import "slices"

// This file has what a planner may guess of a condition. A wrong guess only costs time.

var cheapOnText = []string{
	opField, opCast, "=", "!=", "<", "<=", ">", ">=", "in", "is null", "is not distinct from", "like", "starts_with", "ends_with", "contains",
}

// IsCheap reports whether e takes about as long as reading its columns, or less.
func (e *Expr) IsCheap() bool {
	const mostNodes = 64
	isText := func(e *Expr) bool { return e.Type.InData() }
	worksOnText := slices.ContainsFunc(e.args, isText) || isText(e) && len(e.args) > 0
	return e.size <= mostNodes && (!worksOnText || slices.Contains(cheapOnText, e.op)) &&
		!slices.ContainsFunc(e.args, func(arg *Expr) bool { return !arg.IsCheap() })
}

// Thins reports whether the condition e is likely to drop many rows. One that says what
// a value is not, such as null, seldom does.
func (e *Expr) Thins() bool { return e.op != "not" && e.op != "!=" }
