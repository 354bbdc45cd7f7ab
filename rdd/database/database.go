// Package database reads a table or a query of PostgreSQL, MySQL, MariaDB or SQLite
// as a dataset of Go structs. It stands apart from package rdd so that only the
// programs that use it carry the drivers.
//
//	type Order struct {
//		ID     int64
//		Total  string     // a decimal, exactly
//		PaidAt *time.Time // nil for a null
//	}
//
//	orders := database.Read[Order](s, database.Input{
//		URL:         "postgres://etl@db.example.com/shop",
//		PasswordEnv: "SHOP_PASSWORD",
//		Query:       "select * from orders where paid_at >= $1",
//		Args:        []any{since},
//		SplitBy:     "id",
//	})
//
// Fields match columns as in package records, and only those columns are fetched.
// A string takes a column of any type, as its text. A value that does not fit its
// field fails the action.
//
// On PostgreSQL all partitions and all actions see the snapshot of the first action,
// which is held until the session is closed. Other databases cannot share a
// snapshot, so there the dataset is one partition, which each action reads anew.
//
// With workers, call Read inside [rdd.Define].
package database

import (
	"context"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/structs"
	"github.com/rddbatch/rddbatch/internal/database"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/stride"
	"github.com/rddbatch/rddbatch/rdd"
)

// An Input says what to read.
type Input struct {
	// URL is postgres://USER@HOST:PORT/NAME, the same with mysql://, or sqlite:PATH.
	URL string

	// PasswordEnv names the environment variable that holds the password. Workers
	// get its value from the driver.
	PasswordEnv string

	// Table is the name of a table or a view, such as orders or sales.orders, in
	// its exact letter case. Set either it or Query.
	Table string

	// Query is a SELECT, and Args are the values of its placeholders, which are $1
	// and so on in PostgreSQL and ? elsewhere.
	Query string
	Args  []any

	// SplitBy names the column whose ranges are the partitions, on PostgreSQL.
	// Without it a table is split by its pages, and a query is one partition.
	SplitBy string

	// Connections is the most partitions, each of which is read over a connection
	// of its own. The default is 4.
	Connections int
}

// Read returns the rows of a table or a query.
func Read[T any](s *rdd.Session, in Input) *rdd.Dataset[T] {
	src := &source[T]{runner: s.Config().Runner}
	if src.mapping, src.mistake = structs.For[T](); src.mistake == nil {
		src.reader, src.mistake = database.New(database.Input{
			URL: in.URL, PasswordEnv: in.PasswordEnv, Table: in.Table, Query: in.Query, Args: in.Args,
			SplitBy: in.SplitBy, Connections: in.Connections,
		})
	}
	return rdd.FromSource(s, src)
}

type source[T any] struct {
	reader  *database.Reader
	mapping structs.Mapping[T]
	runner  rdd.Runner
	mistake error
	listing *database.Listing // on the driver
}

func (s *source[T]) Partitions(ctx context.Context) (_ []database.Part, err error) {
	if s.mistake != nil {
		return nil, s.mistake
	} else if s.runner == rdd.YARN && s.reader.IsLocalFile() {
		return nil, database.ErrLocalFile
	}
	if s.listing, err = s.reader.Open(ctx, true); err != nil {
		return nil, err
	}
	if err := s.reader.Check(s.listing, s.mapping.Wanted(s.listing.Schema())); err != nil {
		s.listing.Close()
		return nil, err
	}
	return s.listing.Parts, nil
}

func (s *source[T]) Close() error { return s.listing.Close() }

func (s *source[T]) Compute(t *rdd.Task, p database.Part, yield func(T) bool) error {
	request := tabular.Request{Columns: s.mapping.Wanted(p.Schema()), Positions: true}
	var rows []T
	var misfit error
	err := s.reader.Read(t, p, request, func(batch *column.Batch) bool {
		decoded, failures := s.mapping.Decode(rows, batch, stride.TextsOf(t))
		if rows = decoded; len(failures) > 0 {
			misfit = p.Refuse(batch.Columns[len(request.Columns)].Ints[failures[0].Row], failures[0].Err)
			return false
		}
		for _, row := range rows {
			if !yield(row) {
				return false
			}
		}
		return true
	})
	if misfit != nil {
		return misfit
	}
	return err
}
