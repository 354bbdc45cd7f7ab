package database

import (
	"errors"
	"regexp"
	"strings"
)

// A Date is a day, spelled as 2026-03-01.
type Date string

// Params gives meaning to each ${...} in a query.
type Params interface {
	// Value returns the string, int64, [Date], time.Time or time.Duration that the
	// inside of one stands for.
	Value(inside string) (any, error)

	// Text fills in those within a text.
	Text(template string) (string, error)
}

// Bind turns each ${...} of the query into an argument. A quoted text that has any
// becomes one argument as a whole.
func (r *Reader) Bind(params Params) (err error) {
	tokens := regexp.MustCompile(`(?s)` + r.address.quoted() + `|'(?:[^']|'')*'|"[^"]*"|/\*.*?\*/|\$\{[^}]*\}?`)
	r.Query = tokens.ReplaceAllStringFunc(r.Query, func(token string) string {
		isComment := strings.ContainsAny(token[:1], "-/#")
		if err != nil || isComment || !strings.Contains(token, "${") {
			return token
		}
		var value any
		if value, err = valueOf(token, params); err != nil {
			return token
		}
		placeholder, arg := r.address.bind(len(r.args)+1, value)
		r.args = append(r.args, arg)
		return placeholder
	})
	return err
}

func valueOf(token string, params Params) (any, error) {
	switch {
	case strings.HasPrefix(token, "${") && strings.HasSuffix(token, "}"):
		return params.Value(token[2 : len(token)-1])
	case strings.HasPrefix(token, "${"):
		return nil, errors.New("a ${ is not closed")
	case token[0] == '\'' && !strings.Contains(token, `\`): // what a backslash means depends on the server
		return params.Text(strings.ReplaceAll(token[1:len(token)-1], "''", "'"))
	}
	return nil, errors.New("a parameter is a value, so it can stand only by itself, or in single quotes with no backslash: " + token)
}
