// Package database reads a table or a query of PostgreSQL, MySQL, MariaDB or
// SQLite as column batches.
//
// The driver of a job opens a [Reader] once, which gives the columns and the
// parts. A part is plain data, with all that a task needs to read it over a
// connection of its own.
//
// Each row must be in exactly one part, whatever other clients do meanwhile. So
// there are several parts only if they share a snapshot, which only PostgreSQL can
// export (postgres_split.go). Otherwise one query reads everything, and a task that
// is tried again starts over.
package database

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/suggest"
)

// An Input says what to read.
type Input struct {
	URL, PasswordEnv string
	Table, Query     string
	Args             []any
	SplitBy          string
	Connections      int // the most parts; 0 for the default

	// Spelling is for text that people wrote. Its zone is also that of a query.
	Spelling spelling.Options
}

// The default and the limit of [Input.Connections]. The default does not follow the
// cores, as the order of the rows would then do so too.
const (
	defaultConnections = 4
	mostConnections    = 1024
)

// A Reader reads an input. Tasks share it.
type Reader struct {
	Input
	address address
	table   []string // the parts of its name; nil for a query
	args    []driver.Value
}

// New checks the form of an input, and connects to nothing.
func New(in Input) (r *Reader, err error) {
	in.Connections, in.Spelling.Zone = cmp.Or(in.Connections, defaultConnections), cmp.Or(in.Spelling.Zone, time.UTC)
	in.Query = strings.TrimRight(in.Query, "; \t\r\n")
	r = &Reader{Input: in}
	if r.address, err = parseAddress(in.URL); err != nil {
		return nil, err
	}
	switch {
	case (in.Table == "") == (in.Query == ""):
		return nil, errors.New("give either a table or a query")
	case in.Connections < 1 || in.Connections > mostConnections:
		return nil, fmt.Errorf("there must be between 1 and %d connections", mostConnections)
	case in.Table != "" && len(in.Args) > 0:
		return nil, errors.New("only a query takes arguments")
	case in.Table != "":
		r.table, err = splitName(in.Table)
		return r, err
	}
	for i, arg := range in.Args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		r.args = append(r.args, value)
	}
	return r, nil
}

// String names the input, without secrets.
func (r *Reader) String() string {
	if r.table == nil {
		return "a query of " + r.address.shown
	}
	return r.Table + " in " + r.address.shown
}

// A Column is a column as its database has it.
type Column struct {
	Name   string
	Native string       // the database's name for its type
	Type   *column.Type // nil if we can carry only its text

	// Spelled says that its values come as text, whatever its type.
	Spelled bool

	OID, ElementOID uint32 // on PostgreSQL
}

// A Part is what one task reads. It is plain data, and holds the password.
type Part struct {
	Number  int
	Name    string
	Bytes   int64 // a rough size
	Columns []Column
	Login   login

	Snapshot string
	Range    keyRange
}

// Index implements rdd.Partition.
func (p Part) Index() int { return p.Number }

// Size tells package rdd how large the part is.
func (p Part) Size() int64 { return p.Bytes }

// Schema is that of the part's listing.
func (p Part) Schema() column.Schema { return schemaOf(p.Columns) }

// Refuse returns the error for a bad row of the part.
func (p Part) Refuse(row int64, reason error) error {
	return typed.Refusef("%s, row %d: %w", p.Name, row, reason)
}

// A Listing is an input as it was at one moment.
type Listing struct {
	Columns []Column
	Parts   []Part // at least one

	holder conn // of the snapshot, if there is one
}

// Close gives up the snapshot. The parts can then no longer be read.
func (l *Listing) Close() error {
	if l.holder != nil {
		l.holder.close()
	}
	return nil
}

// A conn is a connection that can only read.
type conn interface {
	// describe returns the columns of the input.
	describe(ctx context.Context) ([]Column, error)

	// divide says how to read the input in at most the given number of parts.
	divide(ctx context.Context, columns []Column, key string, most int) (division, error)

	// query puts the rows of a statement into b, until that wants no more.
	query(ctx context.Context, s statement, b *batcher) error

	close()
}

// A division is an input's ranges, and the snapshot that they share.
type division struct {
	key      string   // in SQL
	cuts     []string // the rising values of the key at which the later ranges start
	snapshot string   // lasts as long as the connection
	bytes    int64    // 0 if unknown
}

// unknownBytes is the size assumed of an input whose database does not tell it.
const unknownBytes = 128 << 20

var openPolicy = retry.Policy{First: 200 * time.Millisecond, Longest: 2 * time.Second, Patience: 5 * time.Second}

// Open lists the input. Unless inParts is set, it does not look for ranges.
func (r *Reader) Open(ctx context.Context, inParts bool) (l *Listing, _ error) {
	login, err := r.address.login(r.PasswordEnv)
	if err != nil {
		return nil, r.blame(retry.Permanent(err))
	}
	most := 1
	if inParts {
		most = r.Connections
	}
	err = openPolicy.Do(ctx, func() error {
		c, err := r.address.connect(ctx, r, Part{Login: login})
		if err != nil {
			return r.address.classify(err)
		}
		if l, err = r.list(ctx, c, login, most); err != nil || l.holder == nil {
			c.close()
		}
		return r.address.classify(err)
	})
	return l, r.blame(err)
}

func (r *Reader) list(ctx context.Context, c conn, login login, most int) (*Listing, error) {
	columns, err := c.describe(ctx)
	if err != nil {
		return nil, err
	}
	l := &Listing{Columns: columns}
	if err := typed.CheckNames(l.Schema()); err != nil {
		return nil, err
	}
	key, err := l.key(r.SplitBy)
	if err != nil {
		return nil, retry.Permanent(err)
	}
	d, err := c.divide(ctx, columns, key, most)
	if err != nil {
		return nil, err
	}
	ranges := rangesOf(d.key, slices.Compact(d.cuts))
	for i, keys := range ranges {
		p := Part{Number: i, Name: r.String(), Columns: columns, Login: login, Snapshot: d.snapshot, Range: keys}
		if p.Bytes = cmp.Or(d.bytes, unknownBytes) / int64(len(ranges)); len(ranges) > 1 {
			p.Name += fmt.Sprintf(", range %d of %d", i+1, len(ranges))
		}
		l.Parts = append(l.Parts, p)
	}
	if d.snapshot != "" {
		l.holder = c
	}
	return l, nil
}

// key returns the database's own name for the column to split by, if there is one.
func (l *Listing) key(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	c, err := find(l.Columns, name)
	if err != nil {
		return "", fmt.Errorf("cannot split it: %w", err)
	} else if c.Type == nil || c.Type.Kind >= column.JSON {
		return "", fmt.Errorf("cannot split by %s, which is of type %s; take a number, a time or text", c.Name, c.Native)
	}
	return c.Name, nil
}

// Schema returns the columns. Those that can be carried only as text are strings.
func (l *Listing) Schema() column.Schema { return schemaOf(l.Columns) }

func schemaOf(columns []Column) (schema column.Schema) {
	for _, c := range columns {
		schema = append(schema, column.Field{Name: c.Name, Type: cmp.Or(c.Type, column.Of(column.String))})
	}
	return schema
}

func find(columns []Column, name string) (Column, error) {
	if i := schemaOf(columns).Index(name); i >= 0 {
		return columns[i], nil
	}
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return Column{}, fmt.Errorf("it has no column %q%s", name, suggest.Hint(name, names))
}

// Check reports whether the listing's columns can be read as the wanted ones.
func (r *Reader) Check(l *Listing, wanted column.Schema) error {
	_, err := r.fieldsFor(l.Columns, wanted)
	return r.blame(err)
}

// Read calls yield with the rows of a part, until it returns false. It serves the
// request's Columns, Positions and BadRow. A position is a row's number in the part.
func (r *Reader) Read(ctx context.Context, p Part, request tabular.Request, yield func(*column.Batch) bool) error {
	b, err := r.newBatcher(ctx, p, request, yield)
	if err != nil {
		return r.blame(err)
	}
	c, err := r.address.connect(ctx, r, p)
	if err != nil {
		return r.blame(r.address.classify(err))
	}
	defer c.close()
	if err := c.query(ctx, r.selecting(b.fields, p.Range), b); err != nil {
		return r.blame(r.address.classify(err))
	}
	b.flush()
	return b.err
}

// blame makes err, which may be nil, name the input.
func (r *Reader) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%v: %w", r, err)
}

var errLost = errors.New("the connection was lost")

// A missingError says that a table or a database does not exist.
type missingError struct{ error }

func (missingError) Is(target error) bool { return target == inputsplit.ErrNoMatch }

func missing(err error) error { return retry.Permanent(missingError{err}) }
