// Package syntax parses the text of expressions, sort entries and type names.
//
// It is a Pratt parser with DuckDB's precedence. Every operator and special form
// becomes a [Call], so that the checker has few cases, and every node and error
// knows its bytes in the text.
package syntax

import (
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
)

// MaxDepth is how deep an expression or a type may nest.
const MaxDepth = 1000

// A Kind says what a [Node] is.
type Kind uint8

// The kinds of node.
const (
	Name     Kind = iota // a column
	Number               // Text is as written
	String               // Text is without its quotes
	Param                // Text is what stood in ${...}
	Template             // a string with parameters: Args are its Strings and Params
	Call                 // Text is an operator, or a function's name in lower case
)

// A Span is a range of bytes in the text.
type Span struct{ Start, End int }

// A Node is a part of an expression.
type Node struct {
	Span
	Kind Kind
	Text string
	Args []*Node

	At   Span         // a call's name or operator
	Type *column.Type // of a cast

	// What only a call of an aggregate may have.
	Star, Distinct bool
	Filter         *Node
	Order          []SortEntry

	height int
}

// A SortEntry is an expression with a direction.
type SortEntry struct {
	Node                   *Node
	Descending, NullsFirst bool
}

// An Error is a fault in the text, with the bytes that it is about.
type Error struct {
	Span
	Message string
}

func (e *Error) Error() string { return e.Message }

// Fail abandons the parse or the check with an [Error], which [Catch] returns.
func (s Span) Fail(format string, args ...any) {
	panic(&Error{s, fmt.Sprintf(format, args...)})
}

// Catch returns what f does, or the Error that it failed with.
func Catch[T any](f func() T) (result T, err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *Error:
			err = caught
		default:
			panic(caught)
		}
	}()
	return f(), nil
}
