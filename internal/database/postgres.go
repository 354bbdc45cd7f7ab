package database

import (
	"bufio"
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/retry"
)

type postgres struct{}

const connectTime = 30 * time.Second

func (postgres) quote(name string) string { return quoteWith(`"`, name) }

func (postgres) quoted() string { return `--[^\n]*|\b[eE]'(?:[^'\\]|\\.|'')*'|\$\$.*?\$\$` }

func (postgres) bind(n int, value any) (string, driver.Value) {
	cast := "" // text takes the type that its place calls for
	switch v := value.(type) {
	case int64:
		cast = "::bigint"
	case time.Time:
		cast = "::timestamptz"
	case Date:
		cast, value = "::date", string(v)
	case time.Duration:
		cast, value = "::interval", fmt.Sprint(v.Microseconds(), " microseconds")
	}
	return fmt.Sprint("$", n, cast), value
}

// complete writes down what PostgreSQL's own variables and files say, as a worker
// on another host has none of them.
func (postgres) complete(l login) (login, error) {
	config, err := pgconn.ParseConfig(l.URL)
	if err != nil {
		return l, err
	}
	u, err := url.Parse(l.URL)
	if err != nil {
		return l, err
	}
	options := u.Query()
	for _, name := range []string{"sslmode", "sslrootcert"} {
		if value := os.Getenv("PG" + strings.ToUpper(name)); value != "" && !options.Has(name) {
			options.Set(name, value)
		}
	}
	if settings := config.RuntimeParams["options"]; settings != "" {
		options.Set("options", settings) // such as a search path
	}
	isElsewhere := func(f *pgconn.FallbackConfig) bool { return f.Host != config.Host || f.Port != config.Port }
	if !slices.ContainsFunc(config.Fallbacks, isElsewhere) {
		options.Set("host", config.Host)
		options.Set("port", fmt.Sprint(config.Port))
	}
	if u.User = url.User(config.User); config.Database != "" {
		u.Path = "/" + config.Database
	}
	return login{withOptions(*u, options), cmp.Or(l.Password, config.Password)}, nil
}

func (postgres) classify(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if _, whileConnecting := errors.AsType[*pgconn.ConnectError](err); !ok && !whileConnecting && isLoss(err) {
		return fmt.Errorf("%w: %w", errLost, err)
	} else if !ok || retry.IsPermanent(err) {
		return err
	}
	err = errors.New(refusal.Message) // without the same again for each address tried
	if refusal.Hint != "" {
		err = fmt.Errorf("%w; %s", err, refusal.Hint)
	}
	switch code := refusal.Code; {
	case code == "42P01" || code == "3D000": // no such table or database
		return missing(err)
	case code == "55P03": // no lock in time
		return typed.Refusef("%w: a change to the table, such as ALTER TABLE, is under way or waits for this job; run it again afterwards", err)
	case code != "57014" && slices.Contains([]string{"08", "40", "53", "57", "58"}, code[:min(len(code), 2)]):
		return err // the connection, a conflict, resources or a restart, but not a time limit
	}
	return retry.Permanent(err)
}

func isLoss(err error) bool {
	_, ofNetwork := errors.AsType[*net.OpError](err)
	return ofNetwork || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

type postgresConn struct {
	*pgconn.PgConn
	reader *Reader
}

func (postgres) connect(ctx context.Context, r *Reader, p Part) (conn, error) {
	config, err := pgconn.ParseConfig(p.Login.URL)
	if err != nil {
		return nil, retry.Permanent(err)
	}
	config.Password, config.ConnectTimeout = p.Login.Password, cmp.Or(config.ConnectTimeout, connectTime)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "rddbatch")
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, 256<<10), w) // it reads only 8 KB at a time itself
	}
	c := &postgresConn{reader: r}
	if c.PgConn, err = pgconn.ConnectConfig(ctx, config); err != nil {
		return nil, err
	}
	if err := c.begin(ctx, p); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// settings make text exact and a retry's order the same, and let the snapshot's
// holder idle. They end with the transaction, so a pooler's other clients are safe.
//
// The holder's lock makes an ALTER TABLE wait, and a task would then wait behind
// that for ever. So waiting has a limit.
const settings = `select set_config('timezone', $1, true), set_config('datestyle', 'ISO', true),
	set_config('extra_float_digits', '3', true), set_config('synchronize_seqscans', 'off', true),
	set_config('idle_in_transaction_session_timeout', '0', true),
	set_config('lock_timeout', coalesce(nullif(current_setting('lock_timeout'), '0'), '1min'), true)`

func (c *postgresConn) begin(ctx context.Context, p Part) error {
	level := "read committed" // in which a statement takes its snapshot once it has its locks
	if p.Snapshot != "" {
		level = "repeatable read"
	}
	steps := "begin read only, isolation level " + level
	if p.Range.Key != "" {
		steps += "; set local max_parallel_workers_per_gather = 0" // or a sum of floats could differ between ranges
	}
	err := c.Exec(ctx, steps).Close()
	if err == nil && p.Snapshot != "" {
		err = c.importSnapshot(ctx, p.Snapshot)
	}
	if err == nil {
		_, err = c.values(ctx, statement{settings, []driver.Value{c.reader.Spelling.Zone.String()}})
	}
	return err
}

func (c *postgresConn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.Close(ctx) // nothing was written
}

// start sends a statement. Its columns come in the given formats, or else as text.
func (c *postgresConn) start(ctx context.Context, s statement, formats []int16) *pgconn.ResultReader {
	args := make([][]byte, len(s.args))
	for i, arg := range s.args {
		switch arg := arg.(type) {
		case nil:
		case []byte:
			args[i] = fmt.Appendf(nil, `\x%x`, arg)
		case time.Time:
			args[i] = arg.AppendFormat(nil, time.RFC3339Nano)
		default:
			args[i] = fmt.Append([]byte{}, arg) // only nil is null
		}
	}
	return c.ExecParams(ctx, s.text, args, nil, nil, formats)
}

// values returns the text of all values that a statement gives, row after row.
func (c *postgresConn) values(ctx context.Context, s statement) (values []string, _ error) {
	result := c.start(ctx, s, nil).Read()
	for _, value := range slices.Concat(result.Rows...) {
		values = append(values, string(value))
	}
	return values, result.Err
}

// describe also locks the tables, so that they keep their columns and their rows'
// places until the transaction ends.
func (c *postgresConn) describe(ctx context.Context) (columns []Column, _ error) {
	described, err := c.Prepare(ctx, "", c.reader.over("select *", "").text, nil)
	if err != nil {
		return nil, err
	}
	if err := checkCount(len(described.ParamOIDs), c.reader.args); err != nil {
		return nil, err
	}
	var oids []string
	for _, f := range described.Fields {
		oids = append(oids, fmt.Sprint(f.DataTypeOID))
	}
	facts, err := c.values(ctx, statement{aboutTypes, []driver.Value{"{" + strings.Join(oids, ",") + "}"}})
	if err != nil {
		return nil, err
	} else if len(facts) != 3*len(oids) {
		return nil, errors.New("the type of a column has been dropped")
	}
	for i, f := range described.Fields {
		columns = append(columns, postgresColumn(f, facts[3*i:]))
	}
	return columns, nil
}

func (c *postgresConn) query(ctx context.Context, s statement, b *batcher) error {
	formats, decoders := make([]int16, len(b.fields)), make([]decoder, len(b.fields))
	for i, f := range b.fields {
		if decoders[i] = decodeText; !f.asText {
			formats[i], decoders[i] = pgproto3.BinaryFormat, decoderOf(f.OID, f.ElementOID)
		}
	}
	result := c.start(ctx, s, formats)
	for i, now := range result.FieldDescriptions() {
		if i < len(b.fields) && now.DataTypeOID != b.fields[i].OID {
			return typed.Refusef("the type of the column %s has changed since the job started", now.Name)
		}
	}
	for result.NextRow() {
		bytes := 0
		for i, value := range result.Values()[:len(decoders)] {
			if f := &b.fields[i]; value == nil {
				f.fetched.AppendNull()
			} else if err := decoders[i](f.fetched, value); err != nil {
				b.refuse(f, err)
			}
			bytes += len(value)
		}
		if !b.endRow(bytes) {
			return nil // closing the result would read the rest of it
		}
	}
	_, err := result.Close()
	return err
}
