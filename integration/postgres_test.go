package integration

import (
	"sync"
	"testing"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/rdd/database"
)

func readOrders(t *testing.T, db *testbed.Database, in database.Input) *rdd.Dataset[order] {
	testbed.Setenv(t, passwordEnv...)
	in.URL, in.PasswordEnv = db.URL(), passwordVariable
	return database.Read[order](newDatabaseSession(t, rdd.Config{}), in)
}

// expectOrders checks for the ids 1 to 500, and returns how many partitions had them.
func expectOrders(t *testing.T, db *testbed.Database, in database.Input) int {
	t.Helper()
	parts, err := idsOf(t, readOrders(t, db, in), func(*rdd.Task) error { return nil })
	noError(t, err)
	expectEachOnce(t, parts, 500)
	return len(parts)
}

func TestPostgresSplitsOnlyWhatGivesTheSameRowsEachTime(t *testing.T) {
	db := testbed.PostgreSQL(t)
	makeOrders(t, db, 500, 1)
	db.Run(t, `create function "Lucky one"() returns float language plpgsql as 'begin return random(); end';
		create view numbered as select *, row_number() over () from orders;
		create extension file_fdw; create server files foreign data wrapper file_fdw;
		create foreign table far (id bigint, k bigint, note text) server files options (program 'seq -f %g,1,x 500', format 'csv')`)
	for query, ranges := range map[string]int{
		"select id, note, random() as k from orders":                   1,
		`select id, note, "Lucky one"() as k from orders`:              1,
		"select id, note, now() - id * interval '1us' k from orders":   1,
		"select id, note, id as k, current_timestamp from orders":      1,
		"select id, note, id as k from orders limit 500":               1,
		"select distinct on (id) id, note, place as k from orders":     1,
		"select id, note, id as k from orders tablesample system(100)": 1,
		"select id, note, id as k from far":                            1,
		"select id, note, id as k from numbered":                       4, // which leaves out the numbers
		"select id, max(note) as note, id as k from orders group by 1": 4,
	} {
		t.Run(query, func(t *testing.T) {
			if got := expectOrders(t, db, database.Input{Query: query, SplitBy: "k"}); got != ranges {
				t.Errorf("%d ranges, want %d", got, ranges)
			}
		})
	}
	for _, table := range []string{"numbered", "far"} {
		if got := expectOrders(t, db, database.Input{Table: table, SplitBy: "id"}); got != 1 {
			t.Errorf("%s has %d ranges", table, got)
		}
	}

	in := database.Input{Query: "select id, current_setting('max_parallel_workers_per_gather') as note from orders", SplitBy: "id"}
	if rows, err := rdd.Collect(t.Context(), readOrders(t, db, in)); err != nil || rows[0].Note != "0" {
		t.Errorf("a range may use the server's parallel workers: %v, %v", rows[:min(len(rows), 1)], err)
	}
}

// Out of the search path, citext sorts without regard to case, but its < is text's.
func TestPostgresCutsInTheOrderThatItsRangesCompare(t *testing.T) {
	db := testbed.PostgreSQL(t)
	db.Run(t, `create schema aside; create extension citext schema aside;
		create table orders as select id, (chr(65 + id % 26 + 32 * (id % 2)) || id)::aside.citext as note from generate_series(1, 500) id`)
	if got := expectOrders(t, db, database.Input{Table: "orders", SplitBy: "note", Connections: 16}); got != 16 {
		t.Errorf("%d ranges", got)
	}
}

func TestPostgresSplitsForAUserWhoMayReadOnlySomeColumns(t *testing.T) {
	db := testbed.PostgreSQL(t)
	makeOrders(t, db, 500, 1)
	db.Run(t, "create user "+db.Name+" password '"+testbed.DatabasePassword+"'; alter table orders drop k; grant select (id, note) on orders to "+db.Name)
	testbed.Setenv(t, passwordEnv...)
	in := database.Input{URL: db.URL() + "?user=" + db.Name, PasswordEnv: passwordVariable, Table: "orders", SplitBy: "id"}
	parts, err := idsOf(t, database.Read[order](newDatabaseSession(t, rdd.Config{}), in), func(*rdd.Task) error { return nil })
	noError(t, err)
	if expectEachOnce(t, parts, 500); len(parts) != 4 {
		t.Errorf("%d ranges", len(parts))
	}
}

// To a snapshot from before a TRUNCATE has committed, the table has no rows at all.
func TestPostgresReadsATableThatIsBeingReloaded(t *testing.T) {
	for _, emptied := range []string{"orders", "part"} {
		db := testbed.PostgreSQL(t)
		db.Run(t, "create table orders (id int, note text) partition by range (id); create table part partition of orders default")
		locks := "from pg_locks where database = (select oid from pg_database where datname = current_database()) and "
		var reload sync.WaitGroup
		reload.Go(func() {
			if _, err := db.Try(t.Context(), `do $$ begin
				truncate `+emptied+`; insert into orders select generate_series(1, 500), 'x';
				while not exists (select `+locks+`not granted) loop perform pg_sleep(0.01); end loop;
			end $$`); err != nil {
				t.Error(err)
			}
		})
		t.Cleanup(reload.Wait)
		eventually(t, "the reload has begun", func() bool {
			return db.Run(t, "select count(*) "+locks+"relation = 'part'::regclass and mode = 'AccessExclusiveLock'") == "1"
		})
		expectOrders(t, db, database.Input{Table: "orders", SplitBy: "id"})
		reload.Wait()
	}
}
