package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// The driver's connection exports its snapshot and then idles, and each task imports
// it. So a task that is tried again sees the same rows. Without that connection no
// further task can start, and the job fails: a newer snapshot could have a row that
// has moved twice, or not at all.

// exportSnapshot returns "" if the server refuses, as some of PostgreSQL's kin do.
//
// It first has every table and partition locked. One that is truncated or rewritten
// after a snapshot was taken looks empty to it.
func (c *postgresConn) exportSnapshot(ctx context.Context) (string, error) {
	if _, err := c.values(ctx, c.reader.over("select 1", " limit 0")); err != nil {
		return "", err
	}
	names, err := c.values(ctx, statement{text: "select pg_export_snapshot()"})
	if isRefusal(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return names[0], nil
}

func (c *postgresConn) importSnapshot(ctx context.Context, name string) error {
	err := c.Exec(ctx, "set transaction snapshot "+quoteWith("'", name)).Close() // takes no argument
	if isRefusal(err) {
		return typed.Refusef("the snapshot that its ranges share is gone, as the connection that held it was lost; run the job again")
	}
	return err
}

// isRefusal reports whether the server has said no, and lives on.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.SeverityUnlocalized == "ERROR" && !strings.HasPrefix(refusal.Code, "57")
}

// placeKey is where a row is stored. It is never null, and its ranges need no index.
const placeKey = "ctid"

const (
	leastPages  = 1024 // in a range of places
	sampledRows = 100_000
	valueBytes  = 16 // a guess
)

// aboutTable says whether a table can be sampled, how many pages it has if they can
// be read by range, and which of its columns the user may read.
const aboutTable = `select relkind in ('r', 'm', 'p'),
	case when current_setting('server_version_num')::int >= 140000 and has_table_privilege(oid, 'select') and relkind in ('r', 'm')
		then pg_relation_size(oid) / current_setting('block_size')::int else 0 end,
	(select string_agg(quote_ident(attname), ', ') from pg_attribute
		where attrelid = pg_class.oid and attnum > 0 and has_column_privilege(attrelid, attnum, 'select'))
	from pg_class where oid = $1::regclass`

func (c *postgresConn) divide(ctx context.Context, columns []Column, key string, most int) (d division, err error) {
	if d.snapshot, err = c.exportSnapshot(ctx); d.snapshot == "" {
		return d, err
	}
	table := []string{"f", "0", "*"}
	if c.reader.table != nil {
		if table, err = c.values(ctx, statement{aboutTable, []driver.Value{c.reader.from()}}); err != nil {
			return d, err
		}
	}
	canSample, pageCount, readable := table[0] == "t", table[1], table[2]
	p, err := c.explain(ctx, readable)
	if err != nil {
		return d, err
	}
	rows, err := p.rows()
	if d.bytes = int64(min(rows*float64(len(columns)*valueBytes), 1<<50)); err != nil || most == 1 {
		return d, err
	}
	if repeats, err := c.repeats(ctx, p); !repeats {
		return d, err
	}
	if key == "" {
		pages, err := strconv.ParseInt(pageCount, 10, 64)
		d.key, d.cuts = placeKey, cutPages(pages, most)
		return d, err
	}
	d.key = postgres{}.quote(key)
	d.cuts, err = c.quantiles(ctx, d.key, most, min(sampledRows/rows, 1), canSample)
	return d, err
}

func cutPages(pages int64, most int) (cuts []string) {
	ranges := min(int64(most), pages/leastPages)
	for i := int64(1); i < ranges; i++ {
		cuts = append(cuts, fmt.Sprintf("(%d,0)", pages*i/ranges))
	}
	return cuts
}

// quantiles returns keys that cut a sample of the rows into even ranges, however
// skewed they are. The server orders them, so any type and collation will do. It must
// use the < that the ranges do: a type's own order may differ, as citext's does when
// its schema is not in the search path.
func (c *postgresConn) quantiles(ctx context.Context, key string, ranges int, share float64, byPages bool) ([]string, error) {
	var fractions []string
	for i := 1; i < ranges; i++ {
		fractions = append(fractions, fmt.Sprint(float64(i)/float64(ranges)))
	}
	sample := fmt.Sprintf(" tablesample system (%g) repeatable (0)", 100*share)
	if !byPages {
		sample = fmt.Sprintf(" where random() < %g", share)
		if _, err := c.values(ctx, statement{text: "select setseed(0)"}); err != nil {
			return nil, err
		}
	}
	cuts := fmt.Sprintf("select unnest(percentile_disc(array[%s]::float8[]) within group (order by %s using <))", strings.Join(fractions, ", "), key)
	return c.values(ctx, c.reader.over(cuts, sample))
}
