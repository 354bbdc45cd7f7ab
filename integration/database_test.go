package integration

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/integration/faultproxy"
	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/rdd/database"
)

const passwordVariable = "DB_PASSWORD"

var passwordEnv = []string{passwordVariable + "=" + testbed.DatabasePassword}

func onEachDatabase(t *testing.T, test func(t *testing.T, db *testbed.Database)) {
	testbed.Setenv(t, passwordEnv...)
	t.Run("postgres", func(t *testing.T) { test(t, testbed.PostgreSQL(t)) })
	t.Run("mariadb", func(t *testing.T) { test(t, testbed.MariaDB(t)) })
}

func isPostgres(db *testbed.Database) bool { return db.Scheme == "postgres" }

// makeOrders fills a table with the ids 1 to n. Of the keys k, a tenth are null, half
// are 7, and the rest run from very negative to very positive.
func makeOrders(t *testing.T, db *testbed.Database, n, noteBytes int) {
	numbers, analyze := fmt.Sprint("seq_1_to_", n), ""
	if isPostgres(db) {
		numbers, analyze = fmt.Sprintf("generate_series(1::bigint, %d) seq", n), "; analyze orders"
	}
	db.Run(t, fmt.Sprintf(`create table orders (place bigint primary key, id bigint, k bigint, note text);
		insert into orders select seq, seq, case when seq %% 10 = 0 then null when seq %% 2 = 1 then 7 when seq = 2 then -9223372036854775808
			when seq = 4 then 9223372036854775807 when seq %% 4 = 0 then seq * seq * seq else 0.0 - seq end, repeat('x', %d) from %s%s`, noteBytes, numbers, analyze))
}

type order struct {
	ID   int
	Note string
}

func newDatabaseSession(t *testing.T, config rdd.Config) *rdd.Session {
	s, err := rdd.NewSession(config)
	noError(t, err)
	t.Cleanup(func() { noError(t, s.Close()) })
	return s
}

// idsOf returns the ids of each partition. It calls midway after a partition's first row.
func idsOf(t *testing.T, orders *rdd.Dataset[order], midway func(*rdd.Task) error) ([][]int, error) {
	return rdd.Collect(t.Context(), rdd.MapPartitions(orders, func(task *rdd.Task, rows iter.Seq[order], yield func([]int) bool) error {
		var ids []int
		for row := range rows {
			if ids = append(ids, row.ID); len(ids) == 1 {
				if err := midway(task); err != nil {
					return err
				}
			}
		}
		yield(ids)
		return nil
	}))
}

func expectEachOnce(t *testing.T, parts [][]int, n int) {
	t.Helper()
	ids := slices.Sorted(slices.Values(slices.Concat(parts...)))
	if len(ids) != n || ids[0] != 1 || ids[n-1] != n || len(slices.Compact(ids)) != n {
		t.Errorf("got %d rows, want each of %d once", len(slices.Concat(parts...)), n)
	}
}

func TestDatabaseRowsAreReadOnceWhileTheyMove(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *testbed.Database) {
		const n = 30_000
		makeOrders(t, db, n, 900) // more than the sockets hold, so the server is midway too
		inputs := map[string]database.Input{"table": {Table: "orders", SplitBy: "k"}}
		if isPostgres(db) {
			inputs["pages"] = database.Input{Table: "orders"}
			inputs["text"] = database.Input{Query: "select *, md5(k::text) as h from orders where id > $1", Args: []any{0}, SplitBy: "h"}
		}
		for name, in := range inputs {
			in.URL, in.PasswordEnv, in.Connections = db.URL(), passwordVariable, 8
			s := newDatabaseSession(t, rdd.Config{Cores: 1})
			parts, err := idsOf(t, database.Read[order](s, in), func(task *rdd.Task) error {
				// Rows from both ends and from the nulls change sides, behind the reader and ahead of it.
				_, err := db.Try(task, fmt.Sprintf(`update orders set place = -place, k = case when k is null then -id when k = 7 then null else -k end
					where id between 5 and 300 or id > %d`, n-300))
				if err == nil && task.Partition() == 1 && task.Attempt() == 0 {
					return errors.New("a fault that passes")
				}
				return err
			})
			noError(t, err)
			expectEachOnce(t, parts, n)
			largest := len(slices.MaxFunc(parts, func(a, b []int) int { return len(a) - len(b) }))
			if isPostgres(db) && (len(parts) < 3 || len(parts) > 8 || largest > n*7/10) || !isPostgres(db) && len(parts) != 1 {
				t.Errorf("%s: %d partitions, the largest with %d rows", name, len(parts), largest)
			}
		}
	})
}

const readersConnections = "from pg_stat_activity where usename = 'reader' and datname = current_database()"

func TestPostgresSnapshots(t *testing.T) {
	testbed.Setenv(t, passwordEnv...)
	db := testbed.PostgreSQL(t)
	makeOrders(t, db, 5000, 1)
	read := func(t *testing.T, config rdd.Config, options string) *rdd.Dataset[order] {
		return database.Read[order](newDatabaseSession(t, config), database.Input{
			URL: db.URL() + options, PasswordEnv: passwordVariable, Table: "orders", SplitBy: "id", Connections: 3,
		})
	}
	awaitConnections := func(t *testing.T, condition, want string) {
		eventually(t, "the server has "+want+" connections", func() bool { return db.Run(t, "select count(*) "+condition) == want })
	}
	expectFailure := func(t *testing.T, orders *rdd.Dataset[order], want string, meanwhile func()) {
		_, err := idsOf(t, orders, func(*rdd.Task) error { meanwhile(); return nil })
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	t.Run("connections are bounded, and the holder may idle", func(t *testing.T) {
		var all, counted sync.WaitGroup
		all.Add(3)
		counted.Add(3)
		parts, err := idsOf(t, read(t, rdd.Config{Cores: 8, Memory: 256 << 20}, "?idle_in_transaction_session_timeout=500"), func(task *rdd.Task) error {
			all.Done()
			all.Wait()
			time.Sleep(600 * time.Millisecond)
			var count string
			var err error
			if !comesTrue(func() bool { // one that was closed is counted until its backend has exited
				count, err = db.Try(task, "select count(*) "+readersConnections)
				return count == "4"
			}) {
				t.Errorf("got %s connections, want one for each range and the holder: %v", count, err)
			}
			counted.Done()
			counted.Wait()
			return nil
		})
		noError(t, err)
		expectEachOnce(t, parts, 5000)
	})
	awaitConnections(t, readersConnections, "0") // the session has been closed

	t.Run("a lost snapshot fails the job", func(t *testing.T) {
		expectFailure(t, read(t, rdd.Config{Cores: 1}, ""), "the snapshot that its ranges share is gone", func() {
			db.Run(t, "select pg_terminate_backend(pid, 60000) "+readersConnections+" order by backend_start limit 1")
		})
	})

	var altering sync.WaitGroup
	t.Run("a waiting ALTER TABLE is no deadlock", func(t *testing.T) {
		expectFailure(t, read(t, rdd.Config{Cores: 1}, "?lock_timeout=100"), "ALTER TABLE", func() {
			altering.Go(func() { _, _ = db.Try(t.Context(), "alter table orders add x int") }) // it may be cancelled
			awaitConnections(t, "from pg_locks where not granted", "1")
		})
	})
	altering.Wait()

	t.Run("without one, a single query reads everything", func(t *testing.T) {
		db.Run(t, "revoke execute on function pg_export_snapshot from public")
		parts, err := idsOf(t, read(t, rdd.Config{}, ""), func(*rdd.Task) error { return nil })
		noError(t, err)
		if expectEachOnce(t, parts, 5000); len(parts) != 1 {
			t.Errorf("got %d partitions", len(parts))
		}
	})
}

// databaseJob returns a job file that prints what becomes of a database input.
func databaseJob(t *testing.T, url, keys, rest string) string {
	return scratchFile(t, fmt.Sprintf("from: {database: %q, password_env: %s, %s}\n%s\nto: {path: '-', format: jsonl}", url, passwordVariable, keys, rest))
}

const sumOrders = "steps: [aggregate: {rows: count(note), ids: count(distinct id), sum: sum(id)}]"

func sumsOf(n int) string { return fmt.Sprintf(`{"rows":%d,"ids":%[1]d,"sum":%d}`+"\n", n, n*(n+1)/2) }

func TestDatabaseConnectionsThatDrop(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *testbed.Database) {
		makeOrders(t, db, 20_000, 100)
		proxy, reading, plain := faultproxy.Start(t, db.Address, 1), "select `id`", "?tls=false"
		if isPostgres(db) {
			reading, plain = `select "id"`, ""
		}
		job := databaseJob(t, db.URLAt(proxy.Addr())+plain, "table: orders, split_by: id", sumOrders)
		for _, faults := range []faultproxy.Faults{
			{Drop: 1, Within: 300, Limit: 2},                     // while the driver connects
			{Drop: 1, Within: 400_000, After: reading, Limit: 2}, // among the rows
		} {
			proxy.Inject(faults)
			if got := rddbatch(t, nil, "run", job); got != sumsOf(20_000) || proxy.Struck() != 2 {
				t.Errorf("after %d faults, got %s", proxy.Struck(), got)
			}
		}
		proxy.Inject(faultproxy.Faults{Drop: 1, Within: 400_000, After: reading})
		result := tryRddbatch(t, nil, "run", job)
		if result.code != 1 || result.stdout != "" || !strings.Contains(result.stderr, "orders in "+db.URLAt(proxy.Addr())+": the connection was lost") {
			t.Errorf("with no connection lasting, got %+v", result)
		}
	})
}

func TestDatabaseJobRunsOnYARN(t *testing.T) {
	s := newYARNSite(t, testbed.YARN(t))
	postgres, maria := testbed.PostgreSQL(t), testbed.MariaDB(t)
	makeOrders(t, postgres, 5000, 10)
	makeOrders(t, maria, 5000, 10)
	s.env = append(s.env, passwordEnv...)
	report := t.TempDir() + "/report.json"
	said := s.run(0, "run", "--runner", "yarn", "--report", report, scratchFile(t, fmt.Sprintf(`
inputs:
  a: {database: %q, password_env: DB_PASSWORD, table: orders, split_by: k}
  b: {database: %q, password_env: DB_PASSWORD, query: select id from orders}
from: a
steps:
  - {join: b, by: id}
  - aggregate: {rows: count(note), ids: count(distinct id), sum: sum(id)}
to: {path: %q, format: jsonl}`, postgres.URL(), maria.URL(), s.url("out"))))
	if got := s.parts("out"); got != sumsOf(5000) {
		t.Errorf("got %s", got)
	}
	expectNoPassword(t, said+fmt.Sprint(s.expectNothingLeft()), report, s.Folder())
}
