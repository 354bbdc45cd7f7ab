package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const jdbcDriver = "org.postgresql:postgresql:42.7.7"

// postgresToParquet copies a table, in ranges of its primary key. It has ten million
// rows for each GB of -size. The server shares the cores with its clients.
var postgresToParquet = workload{
	name: "postgres-to-parquet", input: postgresInput, parquet: true, onlyWith: spark,
	programs: []program{
		withArguments(func(b *bench, j job) []string {
			url, _ := os.ReadFile(j.in + "/url") // the job refuses an empty one
			file := filepath.Join(b.scripts, "..", "jobs", "postgres-to-parquet.yaml")
			return []string{"run", file, "--memory", "256MB", "-p", "in=" + string(url), "-p", "out=" + j.out}
		}),
		withJDBC(python(spark, "postgres_to_parquet")),
	},
}

func withJDBC(p program) program {
	install := p.prepare
	p.prepare = func(ctx context.Context, b *bench, j job) ([]string, error) {
		argv, err := install(ctx, b, j)
		if err != nil {
			return nil, err
		}
		dir, err := b.cached("peers/"+strings.ReplaceAll(jdbcDriver, ":", "-"), func(dir string) error {
			return runIn(ctx, dir, "mvn", "--quiet", "--batch-mode", "dependency:copy", "-Dartifact="+jdbcDriver, "-DoutputDirectory="+dir)
		})
		return append([]string{"env", "PYSPARK_SUBMIT_ARGS=--driver-class-path '" + dir + "/*' pyspark-shell"}, argv...), err
	}
	return p
}

// servePostgres fills a table with $2 rows, and serves it on port $1 until its
// standard input is closed, as that is however the benchmark ends.
const servePostgres = `
command -v initdb > /dev/null || { echo "put PostgreSQL's initdb on the PATH" >&2; exit 1; }
PATH=$(dirname "$(readlink -f "$(command -v initdb)")"):$PATH
dir=$(mktemp -d)
trap 'pg_ctl -D "$dir" -m immediate stop > /dev/null; rm -rf "$dir"' EXIT
trap exit INT TERM
initdb --no-sync --username=bench --auth=trust --encoding=UTF8 --locale=C "$dir" > /dev/null
pg_ctl -D "$dir" -l "$dir/log" -o "-h 127.0.0.1 -p $1 -k '' -F -c wal_level=minimal -c max_wal_senders=0" start > /dev/null
psql -q -X -h 127.0.0.1 -p "$1" -U bench -v ON_ERROR_STOP=1 postgres <<SQL
create table events as select i as id, timestamptz '2026-03-01 00:00Z' + i * interval '8.64 ms' as ts,
	(random() * 100)::int as store, (random() * 1e6)::bigint as user_id, 'device-' || (random() * 1e7)::int as device,
	(random() * 1e4)::int as product, (random() * 1e9)::bigint as order_id,
	(array['view', 'cart', 'buy', null])[1 + (random() * 3)::int] as kind, (random() * 1e5)::numeric(12,0) as cents
	from generate_series(1::bigint, $2) as i;
alter table events add primary key (id);
vacuum (freeze, analyze) events;
SQL
echo ready
read -r _ || true`

// postgresLifeline is held so that it is not collected, and so closed.
var postgresLifeline io.Closer //nolint:unused // only held

// postgresInput starts a server, and returns a folder whose file url leads to it.
func postgresInput(_ context.Context, b *bench) (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	port := free.Addr().(*net.TCPAddr).Port
	free.Close()

	server := exec.Command("sh", "-ec", servePostgres, "sh", fmt.Sprint(port), fmt.Sprint(b.size*10_000_000>>30))
	if server.Dir, server.Stderr = "/", os.Stderr; os.Geteuid() == 0 { // it will not run as root
		const nobody = 65534
		server.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if postgresLifeline, err = server.StdinPipe(); err != nil {
		return "", err
	}
	said, err := server.StdoutPipe()
	if err != nil {
		return "", err
	} else if err := server.Start(); err != nil {
		return "", err
	} else if !bufio.NewScanner(said).Scan() {
		return "", fmt.Errorf("starting PostgreSQL: %w", server.Wait())
	}
	dir := filepath.Join(b.work, "postgres")
	if err := emptyFolder(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(dir+"/url", fmt.Appendf(nil, "postgresql://127.0.0.1:%d/postgres?user=bench", port), 0o666)
}
