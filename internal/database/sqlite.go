package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// sqlite takes the URL of a login for the path of a file.
type sqlite struct{}

func (sqlite) quote(name string) string { return quoteWith(`"`, name) }

func (sqlite) quoted() string { return `--[^\n]*|\[[^\]]*\]|` + "`[^`]*`" }

func (sqlite) bind(_ int, value any) (string, driver.Value) {
	if day, ok := value.(Date); ok {
		return "?", string(day)
	}
	return "?", inSeconds(value)
}

func (sqlite) complete(l login) (_ login, err error) {
	if _, err := os.Stat(l.URL); errors.Is(err, fs.ErrNotExist) {
		return l, missing(errors.New("there is no such file"))
	}
	l.URL, err = filepath.Abs(l.URL)
	return l, err
}

func (sqlite) classify(err error) error {
	switch {
	case err == nil || errors.Is(err, sqlite3.BUSY) || errors.Is(err, sqlite3.INTERRUPT):
		return err
	case strings.Contains(err.Error(), "no such table"): // it has no code of its own
		return missing(err)
	}
	return retry.Permanent(err)
}

type sqliteConn struct {
	*sqlite3.Conn
	reader *Reader
	path   string
}

func (sqlite) connect(ctx context.Context, r *Reader, p Part) (_ conn, err error) {
	c := &sqliteConn{reader: r, path: p.Login.URL}
	if c.Conn, err = sqlite3.OpenFlags(c.path, sqlite3.OPEN_READONLY); err != nil {
		return nil, err
	}
	c.SetInterrupt(ctx)
	if err := c.BusyTimeout(connectTime); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *sqliteConn) close() { _ = c.Close() } // nothing was written

// with prepares a statement for use.
func (c *sqliteConn) with(s statement, use func(*sqlite3.Stmt) error) error {
	prepared, rest, err := c.Prepare(s.text)
	if err != nil {
		return err
	}
	defer prepared.Close()
	if rest != "" {
		return errors.New("it must be one statement")
	} else if err := checkCount(prepared.BindCount(), s.args); err != nil {
		return err
	}
	for i, arg := range s.args {
		if err := bindSQLite(prepared, i+1, arg); err != nil {
			return err
		}
	}
	return use(prepared)
}

func bindSQLite(s *sqlite3.Stmt, n int, value driver.Value) error {
	switch value := value.(type) {
	case bool:
		return s.BindBool(n, value)
	case int64:
		return s.BindInt64(n, value)
	case float64:
		return s.BindFloat(n, value)
	case string:
		return s.BindText(n, value)
	case []byte:
		return s.BindBlob(n, value)
	case time.Time: // as SQLite's own functions spell it
		return s.BindText(n, value.UTC().Format("2006-01-02 15:04:05.999999"))
	}
	return s.BindNull(n)
}

func (c *sqliteConn) describe(context.Context) (columns []Column, err error) {
	err = c.with(c.reader.over("select *", ""), func(s *sqlite3.Stmt) error {
		for i := range s.ColumnCount() {
			native := strings.ToLower(s.ColumnDeclType(i))
			t := sqliteType(native)
			columns = append(columns, Column{Name: s.ColumnName(i), Native: native, Type: t, Spelled: comesAsText(t)})
		}
		return nil
	})
	return columns, err
}

// sqliteType follows SQLite's rules for what a declared type stores, and gives the
// names that it has no type for their usual meaning. Any column may still hold any
// value, so each is checked.
func sqliteType(declared string) *column.Type {
	has := func(part string) bool { return strings.Contains(declared, part) }
	switch {
	case has("int"):
		return column.Of(column.Int)
	case has("char") || has("clob") || has("text"):
		return column.Of(column.String)
	case has("blob"):
		return column.Of(column.Bytes)
	case has("real") || has("floa") || has("doub"): //nolint:misspell // as SQLite has it
		return column.Of(column.Float)
	case has("bool"):
		return column.Of(column.Bool)
	case declared == "date":
		return column.Of(column.Date)
	case has("datetime") || has("timestamp"):
		return column.Of(column.Timestamp)
	case declared == "json":
		return column.Of(column.JSON)
	case has("decimal(") || has("numeric("):
		var precision, scale int
		_, size, _ := strings.Cut(strings.ReplaceAll(declared, " ", ""), "(")
		_, _ = fmt.Sscanf(size, "%d,%d", &precision, &scale) // the scale may be left out
		return decimalOrText(precision, scale)
	}
	return undeclaredText()
}

func (c *sqliteConn) divide(context.Context, []Column, string, int) (division, error) {
	file, err := os.Stat(c.path)
	if err != nil {
		return division{}, err
	}
	return division{bytes: file.Size()}, nil
}

func (c *sqliteConn) query(_ context.Context, s statement, b *batcher) error {
	return c.with(s, func(rows *sqlite3.Stmt) error {
		row := make([]any, rows.ColumnCount())
		for rows.Step() {
			if err := rows.ColumnsRaw(row...); err != nil || !addRow(b, row) {
				return err
			}
		}
		return rows.Err()
	})
}
