package testbed

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql" // for database/sql
	"github.com/jackc/pgx/v5/pgconn"
)

// DatabasePassword is that of the user "reader", on both kinds of server.
const DatabasePassword = "Zq7 p@ss/w:rd#?Xk"

// A Database is one test's own database, which the user "reader" can read.
type Database struct {
	Scheme, Address, Name string

	// run runs SQL as the administrator, and returns the first value that it gives.
	run func(ctx context.Context, address, name, sql string) (string, error)
}

// URL returns the reader's URL, with no password.
func (d *Database) URL() string { return d.URLAt(d.Address) }

// URLAt is like URL, for a proxy's address.
func (d *Database) URLAt(address string) string {
	return fmt.Sprintf("%s://reader@%s/%s", d.Scheme, address, d.Name)
}

// Try runs statements as the administrator, over a new connection. It returns the
// first value that they give, if any.
func (d *Database) Try(ctx context.Context, statements string) (string, error) {
	return d.run(ctx, d.Address, d.Name, statements)
}

// Run is like Try, for statements that must succeed.
func (d *Database) Run(t testing.TB, statements string) string {
	t.Helper()
	value, err := d.Try(t.Context(), statements)
	must(t, err)
	return value
}

func (d Database) create(t testing.TB) *Database {
	name := strings.ReplaceAll(uniqueName(), "-", "_")
	d.Run(t, "create database "+name)
	d.Name = name
	return &d
}

// PostgreSQL returns a new database on the test binary's server.
func PostgreSQL(t testing.TB) *Database {
	t.Helper()
	return require(t, thePostgreSQL).create(t)
}

// MariaDB returns a new database on the test binary's server.
func MariaDB(t testing.TB) *Database {
	t.Helper()
	return require(t, theMariaDB).create(t)
}

var thePostgreSQL = sync.OnceValues(func() (*Database, error) {
	initdb, err := findPostgreSQL()
	if err != nil {
		return nil, err
	}
	dir, user, err := unprivilegedDir()
	if err != nil {
		return nil, err
	}
	data := dir + "/data"
	initialize := exec.Command(initdb, "--no-sync", "--username=admin", "--auth=trust", "--encoding=UTF8", "--locale=C", data)
	initialize.Dir, initialize.SysProcAttr = dir, &syscall.SysProcAttr{Credential: user}
	if err := run(initialize); err != nil {
		return nil, err
	}
	if err := writeFiles(data, map[string]string{"pg_hba.conf": "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"}); err != nil {
		return nil, err
	}
	d := &Database{Scheme: "postgres", Address: FreeAddress(), Name: "postgres", run: runOnPostgreSQL}
	host, port, _ := net.SplitHostPort(d.Address)
	server := &Server{name: "postgres", dir: dir, user: user, ready: "ready to accept connections", command: []string{
		filepath.Join(filepath.Dir(initdb), "postgres"), "-D", data, "-h", host, "-p", port, "-k", "", "-F",
		// Settings that a reader must not depend on, or be cut off by.
		"-c", "timezone=Asia/Kolkata", "-c", "datestyle=SQL, DMY", "-c", "extra_float_digits=-3",
	}}
	if err := server.start(); err != nil {
		return nil, err
	}
	_, err = d.Try(context.Background(), "create user reader password '"+DatabasePassword+"' in role pg_read_all_data")
	return d, err
})

// findPostgreSQL returns the path of initdb, beside which the server is.
func findPostgreSQL() (initdb string, err error) {
	if initdb, err = exec.LookPath("initdb"); err == nil {
		return filepath.EvalSymlinks(initdb)
	}
	installer := install
	if os.Geteuid() == 0 { // no other user could reach root's cache
		installer = func(name string, fetch func(string) error) (string, error) {
			return installAt("/var/cache/rddbatch-testbed-"+name, fetch)
		}
	}
	prefix, err := installer("postgresql", fromCondaForge("postgresql"))
	return prefix + "/bin/initdb", err
}

// unprivilegedDir returns a folder for a server that will not run as root, and the
// user to run it as: nobody if we are root, or else nil.
func unprivilegedDir() (dir string, user *syscall.Credential, err error) {
	if dir, err = TempDir(); err != nil || os.Geteuid() != 0 {
		return dir, nil, err
	}
	const nobody = 65534
	return dir, &syscall.Credential{Uid: nobody, Gid: nobody}, errors.Join(os.Chmod(filepath.Dir(dir), 0o711), os.Chown(dir, nobody, nobody))
}

func runOnPostgreSQL(ctx context.Context, address, name, statements string) (string, error) {
	conn, err := pgconn.Connect(ctx, fmt.Sprintf("postgres://admin@%s/%s?sslmode=disable", address, name))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, statements).ReadAll()
	for _, result := range results {
		if len(result.Rows) > 0 {
			return string(result.Rows[0][0]), err
		}
	}
	return "", err
}

var theMariaDB = sync.OnceValues(func() (*Database, error) {
	root, err := findMariaDB()
	if err != nil {
		return nil, err
	}
	dir, err := TempDir()
	if err != nil {
		return nil, err
	}
	libraries, _ := filepath.Glob(root + "/usr/lib/*-linux-gnu")
	older, _ := filepath.Glob(root + "/lib/*-linux-gnu")
	env := []string{"LD_LIBRARY_PATH=" + strings.Join(append(libraries, older...), ":")}
	options := []string{"--no-defaults", "--basedir=" + root + "/usr", "--datadir=" + dir + "/data", "--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0"}
	initialize := exec.Command(root+"/usr/bin/mariadb-install-db", append(options, "--force", "--skip-test-db", "--auth-root-authentication-method=normal")...)
	initialize.Env = append(os.Environ(), env...)
	if err := run(initialize); err != nil {
		return nil, err
	}
	d := &Database{Scheme: "mysql", Address: FreeAddress(), run: runOnMariaDB}
	host, port, _ := net.SplitHostPort(d.Address)
	server := &Server{name: "mariadb", dir: dir, env: env, ready: "ready for connections", command: append(
		append([]string{root + "/usr/sbin/mariadbd"}, options...), "--bind-address="+host, "--port="+port, "--socket="+dir+"/socket",
		"--user=root", "--character-set-server=utf8mb4", // the user counts only if we are root
		// Settings that a reader must not depend on, or be cut short by.
		"--default-time-zone=+05:30", "--transaction-isolation=READ-UNCOMMITTED",
	)}
	if err := server.start(); err != nil {
		return nil, err
	}
	_, err = d.Try(context.Background(), "set global sql_select_limit = 3; grant select on *.* to reader identified by '"+DatabasePassword+"'")
	return d, err
})

// findMariaDB returns the folder that has MariaDB's usr: "", or else one in which
// Debian's packages are unpacked, as conda-forge has no server.
func findMariaDB() (root string, _ error) {
	if _, err := os.Stat("/usr/bin/mariadb-install-db"); err == nil {
		return "", nil
	}
	return install("mariadb", func(dir string) error {
		if err := writeFiles(dir, map[string]string{"apt/lists/partial/.keep": "", "apt/archives/partial/.keep": ""}); err != nil {
			return err
		}
		defer os.RemoveAll(dir + "/apt")
		apt := func(args ...string) error {
			own := []string{"-qq", "-o", "Debug::NoLocking=1", "-o", "Dir::State::lists=" + dir + "/apt/lists", "-o", "Dir::Cache=" + dir + "/apt"}
			return run(exec.Command("apt-get", append(own, args...)...))
		}
		if err := apt("update"); err != nil {
			return err
		} else if err := apt("install", "--download-only", "--no-install-recommends", "mariadb-server"); err != nil {
			return err
		}
		return run(exec.Command("sh", "-ec", `for deb in "$0"/apt/archives/*.deb; do dpkg-deb -x "$deb" "$0"; done`, dir))
	})
}

func runOnMariaDB(ctx context.Context, address, name, statements string) (string, error) {
	db, err := sql.Open("mysql", fmt.Sprintf("root@tcp(%s)/%s?multiStatements=true", address, name))
	if err != nil {
		return "", err
	}
	defer db.Close()
	var value sql.NullString
	if strings.HasPrefix(statements, "select") {
		err = db.QueryRowContext(ctx, statements).Scan(&value)
	} else {
		_, err = db.ExecContext(ctx, statements)
	}
	return value.String, err
}
