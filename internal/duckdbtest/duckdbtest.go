// Package duckdbtest lets a test run SQL in real DuckDB, to check our answers
// and our files against it.
//
// DuckDB runs in one Python process for each [DB]. The interpreter is the one
// that RDDBATCH_TEST_PYTHON names, or else python3.
package duckdbtest

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
)

//go:embed serve.py
var server string

// Python returns the interpreter that tests use.
func Python() string { return cmp.Or(os.Getenv("RDDBATCH_TEST_PYTHON"), "python3") }

// A DB is an empty database in memory, whose time zone is UTC.
type DB struct {
	t        testing.TB
	requests *json.Encoder
	replies  *json.Decoder
}

// A Result is what a statement gave.
type Result struct {
	Names, Types []string
	Rows         [][]*string // each value as DuckDB casts it to VARCHAR, or nil for a null
	Error        string
}

// Open starts DuckDB for the length of the test. Where it is not installed the
// test is skipped, unless CI=true: then it fails.
func Open(t testing.TB) *DB {
	t.Helper()
	db, err := start(t)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("CI needs DuckDB in %s: %v", Python(), err)
	} else if err != nil {
		t.Skipf("no DuckDB in %s (pip install duckdb, or set RDDBATCH_TEST_PYTHON): %v", Python(), err)
	}
	return db
}

func start(t testing.TB) (*DB, error) {
	cmd := exec.CommandContext(t.Context(), Python(), "-c", server) //nolint:gosec // the developer's own interpreter
	var stderr strings.Builder
	cmd.Stderr = &stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	db := &DB{t, json.NewEncoder(in), json.NewDecoder(out)}
	if err := db.replies.Decode(new(Result)); err != nil {
		err = cmd.Wait()
		return nil, errors.Join(err, errors.New(stderr.String()))
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	return db, nil
}

// Try runs one or more statements and returns the last one's result, which may
// be DuckDB's refusal.
func (db *DB) Try(sql string) Result {
	db.t.Helper()
	var result Result
	if err := errors.Join(db.requests.Encode(sql), db.replies.Decode(&result)); err != nil {
		db.t.Fatalf("DuckDB stopped during %s: %v", sql, err)
	}
	return result
}

// Query runs one or more statements and returns the last one's rows as text,
// with NULL for a null. An error fails the test.
func (db *DB) Query(sql string) [][]string {
	db.t.Helper()
	result := db.Try(sql)
	if result.Error != "" {
		db.t.Fatalf("DuckDB refused %s: %s", sql, result.Error)
	}
	rows := make([][]string, len(result.Rows))
	for r, row := range result.Rows {
		for _, value := range row {
			text := "NULL"
			if value != nil {
				text = *value
			}
			rows[r] = append(rows[r], text)
		}
	}
	return rows
}

// Quote returns text as an SQL string literal.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
