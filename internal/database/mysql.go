package database

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// mySQL is also MariaDB.
type mySQL struct{}

func (mySQL) quote(name string) string { return quoteWith("`", name) }

func (mySQL) quoted() string {
	return `(?:--[ \t]|#)[^\n]*|'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`"
}

func (mySQL) bind(_ int, value any) (string, driver.Value) {
	switch value := value.(type) {
	case Date:
		return "cast(? as date)", string(value)
	case time.Time:
		return "cast(? as datetime(6))", value
	}
	return "?", inSeconds(value)
}

// inSeconds turns a duration into a number, and leaves other values alone.
func inSeconds(value any) driver.Value {
	if span, ok := value.(time.Duration); ok {
		return span.Seconds()
	}
	return value
}

func (mySQL) complete(l login) (login, error) {
	_, err := mySQLConfig(l)
	return l, err
}

func mySQLConfig(l login) (*mysql.Config, error) {
	u, err := url.Parse(l.URL)
	if err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = u.User.Username(), l.Password, strings.TrimPrefix(u.Path, "/")
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	config.TLSConfig, config.Logger = "preferred", &mysql.NopLogger{}
	for name, values := range u.Query() {
		switch value := values[0]; {
		case name == "socket":
			config.Net, config.Addr = "unix", value
		case name == "tls" && slices.Contains([]string{"true", "skip-verify", "preferred", "false"}, value):
			config.TLSConfig = value
		default:
			return nil, errors.New("the only options of a MySQL URL are socket=PATH, and tls=true, skip-verify, preferred or false")
		}
	}
	return config, config.Apply(mysql.TinyInt1IsBool(false)) // it may hold any number
}

func (mySQL) classify(err error) error {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	switch {
	case errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn):
		return errLost
	case errors.Is(err, mysql.ErrNoTLS):
		return retry.Permanent(err)
	case !ok:
		return err
	}
	switch err = errors.New(refusal.Message); refusal.Number {
	case 1049, 1146: // no such database or table
		return missing(err)
	case 1040, 1203, 1226, 1053, 1317, 1927, 1205, 1213, 1412: // too many connections, killed, or in conflict
		return err
	}
	return retry.Permanent(err)
}

type mySQLConn struct {
	driver.Conn
	reader *Reader
}

// mySQLSetup makes instants come in UTC, lifts a limit that would cut the rows
// short without a word, and lets a task pause to spill or upload.
var mySQLSetup = []string{
	"set time_zone = '+00:00', sql_select_limit = 18446744073709551615, net_write_timeout = 3600",
	"set names utf8mb4",
	"set session transaction isolation level repeatable read",
	"start transaction read only",
}

func (mySQL) connect(ctx context.Context, r *Reader, p Part) (conn, error) {
	config, err := mySQLConfig(p.Login)
	if err != nil {
		return nil, retry.Permanent(err)
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, retry.Permanent(err)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	c := &mySQLConn{reader: r}
	if c.Conn, err = connector.Connect(ctx); err != nil {
		return nil, err
	}
	for _, step := range mySQLSetup {
		if _, err := c.Conn.(driver.ExecerContext).ExecContext(ctx, step, nil); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

func (c *mySQLConn) close() { _ = c.Close() } // nothing was written

// start prepares a statement on the server, which binds its values and sends
// numbers in binary. It is freed with the connection.
func (c *mySQLConn) start(ctx context.Context, s statement) (driver.Rows, error) {
	prepared, err := c.Conn.(driver.ConnPrepareContext).PrepareContext(ctx, s.text)
	if err != nil {
		return nil, err
	} else if err := checkCount(prepared.NumInput(), s.args); err != nil {
		return nil, err
	}
	args := make([]driver.NamedValue, len(s.args))
	for i, arg := range s.args {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return prepared.(driver.StmtQueryContext).QueryContext(ctx, args)
}

func (c *mySQLConn) describe(ctx context.Context) (columns []Column, _ error) {
	rows, err := c.start(ctx, c.reader.over("select *", " limit 0"))
	if err != nil {
		return nil, err
	}
	for i, name := range rows.Columns() {
		native := strings.ToLower(rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
		precision, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		t := mySQLType(native, int(precision), int(scale))
		columns = append(columns, Column{Name: name, Native: native, Type: t, Spelled: t != nil && comesAsText(t)})
	}
	return columns, rows.Close()
}

func mySQLType(name string, precision, scale int) *column.Type {
	switch name {
	case "tinyint":
		return inForm(column.Int, column.Int8)
	case "smallint", "unsigned tinyint", "year":
		return inForm(column.Int, column.Int16)
	case "int", "mediumint", "unsigned smallint", "unsigned mediumint":
		return inForm(column.Int, column.Int32)
	case "bigint", "unsigned int":
		return column.Of(column.Int)
	case "unsigned bigint", "bit":
		return inForm(column.Int, column.Uint64)
	case "float":
		return inForm(column.Float, column.Float32)
	case "double":
		return column.Of(column.Float)
	case "decimal":
		return decimalOrText(precision, scale)
	case "date":
		return column.Of(column.Date)
	case "datetime":
		return wallClock()
	case "timestamp":
		return column.Of(column.Timestamp)
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set", "null", "time": // a time may have 838 hours
		return column.Of(column.String)
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		return column.Of(column.Bytes)
	case "json":
		return column.Of(column.JSON)
	}
	return nil
}

func (c *mySQLConn) divide(ctx context.Context, _ []Column, _ string, _ int) (d division, _ error) {
	name := c.reader.table
	if name == nil {
		return d, nil
	}
	args := []driver.Value{nil, name[len(name)-1]}
	if len(name) > 1 {
		args[0] = name[0]
	}
	rows, err := c.start(ctx, statement{`select cast(max(data_length) as signed) from information_schema.tables
		where table_schema = coalesce(?, database()) and table_name = ?`, args})
	if err != nil {
		return d, err
	}
	size := make([]driver.Value, 1)
	err = rows.Next(size)
	d.bytes, _ = size[0].(int64) // null for a view
	return d, errors.Join(err, rows.Close())
}

func (c *mySQLConn) query(ctx context.Context, s statement, b *batcher) error {
	rows, err := c.start(ctx, s)
	if err != nil {
		return err
	}
	row := make([]driver.Value, len(rows.Columns()))
	for {
		if err := rows.Next(row); err == io.EOF { //nolint:errorlint // only this very error is the end
			return rows.Close()
		} else if err != nil {
			return err
		}
		for i := range b.fields {
			if b.fields[i].Native == "bit" {
				row[i] = bitsAsNumber(row[i])
			}
		}
		if !addRow(b, row) {
			return nil // closing the rows would read the rest of them
		}
	}
}

// bitsAsNumber spells the bytes of a BIT as an unsigned number.
func bitsAsNumber(value driver.Value) driver.Value {
	bytes, ok := value.([]byte)
	if !ok {
		return value
	}
	var n uint64
	for _, b := range bytes {
		n = n<<8 | uint64(b)
	}
	return fmt.Append(nil, n)
}
