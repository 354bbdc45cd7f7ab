//go:build linux

package integration

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/integration/testbed"
)

// A mistake is what a user gets wrong, and what they must then be told.
type mistake struct {
	name string

	// with readies a server, and returns the variables that lead to it.
	with func(*testing.T) []string

	// Both are shell commands. Without a command, job is the job file to run.
	setUp, command, job string

	code int
	says string // see matchesLoosely
}

var mistakes = []mistake{
	{name: "a wrong bucket to read", with: aBucket, command: "rddbatch sort ${S3}x/in out",
		code: 1, says: "input s3://*has no bucket*check its name and the endpoint"},
	{name: "a wrong bucket to write", with: aBucket, command: "rddbatch sort orders.csv ${S3}x/out",
		code: 1, says: "has no bucket*or create it"},
	{name: "a bucket as the output", with: aBucket, command: "rddbatch sort orders.csv $S3",
		code: 1, says: "name a folder inside it, such as s3://*/result"},
	{name: "no keys", with: aBucket, command: "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= rddbatch sort orders.csv $S3/out",
		code: 1, says: "no S3 credentials: set AWS_ACCESS_KEY_ID*for a public bucket"},
	{name: "wrong keys", with: aBucket, command: "AWS_SECRET_ACCESS_KEY=hunter2 rddbatch sort orders.csv $S3/out",
		code: 1, says: "rejects the credentials from AWS_ACCESS_KEY_ID*check them and the endpoint*temporary\n$"},
	{name: "a session that MinIO does not know", with: aBucket, command: "AWS_SESSION_TOKEN=hunter2 rddbatch sort $S3/in out",
		code: 1, says: "rejects the credentials*renew them"},
	{name: "expired credentials", with: amazonsAnswerToAnExpiredToken, command: "rddbatch sort orders.csv s3://lake/out",
		code: 1, says: "the credentials from AWS_ACCESS_KEY_ID*have expired; renew them\n$"},
	{name: "an endpoint without http", with: aBucket, command: "AWS_ENDPOINT_URL_S3=${AWS_ENDPOINT_URL#*//} rddbatch sort $S3/in out",
		code: 1, says: "does not speak TLS; begin the endpoint with http://"},
	{name: "an endpoint without https", with: aTLSServer, command: "AWS_ENDPOINT_URL_S3=http://${AWS_ENDPOINT_URL_S3#*//} rddbatch sort s3://lake/in out",
		code: 1, says: "begin the endpoint with https://"},
	{name: "a private certificate", with: aTLSServer, command: "rddbatch sort s3://lake/in out",
		code: 1, says: "name the authority's certificate in AWS_CA_BUNDLE"},

	{name: "no Hadoop settings", command: "HADOOP_CONF_DIR=. rddbatch sort hdfs:///in out",
		code: 1, says: "set HADOOP_CONF_DIR, or write hdfs://HOST:PORT/PATH"},
	{name: "a web port for the NameNode", with: aBucket, command: "rddbatch sort hdfs://${AWS_ENDPOINT_URL#*//}/in out",
		code: 1, says: "not Hadoop RPC*check the address"},
	{name: "another's folder on HDFS", with: aFolderOnHDFS, command: "HADOOP_USER_NAME=stranger rddbatch sort orders.csv $HDFS/out",
		code: 1, says: "user=stranger*ask the owner*keeps its lock beside the output"},
	{name: "a NameNode in safe mode", with: aFolderOnHDFS, command: "rddbatch sort $HDFS/in $HDFS/out",
		setUp: `$HADOOP dfsadmin -safemode enter; trap "$HADOOP dfsadmin -safemode leave" EXIT; rddbatch sort $HDFS/in still-readable -q || exit 98`,
		code:  1, says: "safe mode*try again when"},
	{name: "no Kerberos ticket", with: kerberos, command: "KRB5CCNAME=none rddbatch sort hdfs:///in out",
		code: 1, says: "run kinit"},

	{name: "an output that exists", setUp: "rddbatch sort orders.csv out -q", command: "rddbatch sort orders.csv out",
		code: 3, says: "out: the output exists; remove it, or choose a mode such as replace"},
	{name: "a home folder in a job file", job: "{from: orders.csv, to: ~/out}",
		code: 1, says: "only a shell knows what ~ stands for; write the full path"},
	{name: "a full disk", with: aSmallDisk, setUp: "seq 500000 >big", command: "rddbatch sort big small/new/out",
		code: 1, says: "small/*no space left*free some space there"},
	{name: "a full temporary folder", with: aSmallDisk, setUp: "seq 3000000 | rev >big", command: "rddbatch sort big out --memory 16MB --temp-dir small",
		code: 1, says: "cannot spill to small*no space left*choose another temporary folder"},

	{name: "tabs in YAML", job: "from: orders.csv\nsteps:\n\t- limit: 1\nto: out",
		code: 2, says: "job.yaml:3:*indent with spaces, not tabs"},
	{name: "uneven indentation", job: "from: orders.csv\nsteps:\n  - limit: 1\n   - limit: 2\nto: out",
		code: 2, says: "job.yaml:*check the indentation"},
	{name: "a glob without quotes", job: "from: *.csv\nto: out",
		code: 2, says: "job.yaml:1:*put it in double quotes"},
	{name: "a typo in a column", job: "{from: orders.csv, steps: [select: [custmer]], to: out}",
		code: 2, says: `unknown column "custmer"; did you mean "customer"?`},
	{name: "text in double quotes", job: "from: orders.csv\nsteps:\n  - where: customer = \"ann\"\nto: out",
		code: 2, says: "job.yaml:3:*text goes in single quotes"},
	{name: "a sum of an undeclared column", job: "{from: orders.csv, steps: [aggregate: {all: sum(total)}], to: out}",
		code: 2, says: "total has no declared type*give it one in the input's columns"},
	{name: "a forgotten parameter", job: "{params: {day: date}, from: orders.csv, to: out}",
		code: 2, says: "set it with -p day=DATE"},
	{name: "a file from Windows", setUp: `printf 'name\ncaf\351\n' >old.csv`, job: "{from: old.csv, to: new/out}",
		code: 6, says: "old.csv, line 2:*set encoding, such as windows-1252"},

	{name: "a script without its execute bit", setUp: `printf '#!/bin/sh\ncat\n' >map`, command: streamThrough("./map"),
		code: 1, says: "the mapper `./map`*chmod +x"},
	{name: "a step's script without it", setUp: `printf '#!/bin/sh\ncat\n' >map`, job: "{from: orders.csv, steps: [pipe: ./map], to: out}",
		code: 2, says: "chmod +x*./map"},
	{name: "a script with CRLF", setUp: `printf '#!/bin/sh\r\ncat\r\n' >map; chmod +x map`, command: streamThrough("./map"),
		code: 1, says: "CRLF, so convert it with dos2unix"},
	{name: "a script with CRLF, through env", setUp: `printf '#!/usr/bin/env sh\r\ncat\r\n' >map; chmod +x map`, command: streamThrough("./map"),
		code: 1, says: "CRLF, so convert it with dos2unix"},
	{name: "a script without #!", setUp: `echo 'print("a")' >map; chmod +x map`, command: streamThrough("./map"),
		code: 1, says: "no #! line*name its interpreter there"},
	{name: "a pipeline as a mapper", command: streamThrough("'cat | sort'"),
		code: 1, says: "no shell, so write sh -c"},
	{name: "a program off the PATH", command: streamThrough("no-such-mapper"),
		code: 1, says: "no-such-mapper*give its full path"},
}

func TestLikelyMistakesSayWhatToDoAndLeaveNothing(t *testing.T) {
	for _, m := range mistakes {
		t.Run(m.name, func(t *testing.T) {
			d := newDesk(t)
			if m.with != nil {
				d.env = append(d.env, m.with(t)...)
			}
			if m.command == "" {
				d.write("job.yaml", m.job)
				m.command = "rddbatch run job.yaml"
			}
			d.write("mistake.sh", "set -e\n"+m.setUp+`
before=$(find . | sort)
`+m.command+` || code=$?
[ "$before" = "$(find . | sort)" ] || { find .; exit 99; }
exit $code`)
			said, code := d.run(`$SHELL_WRAPPER sh mistake.sh`)
			t.Log(said)
			if code != m.code || !matchesLoosely(said, m.says) || strings.Count(said, "\n") > 10 || strings.Contains(said, "hunter2") {
				t.Errorf("exit code %d; want %d, and %q in ten lines at most", code, m.code, m.says)
			}
		})
	}
}

// matchesLoosely reports whether text has the pattern, in which * stands for
// anything and a last $ for the end.
func matchesLoosely(text, pattern string) bool {
	return regexp.MustCompile("(?s)" + strings.NewReplacer(`\*`, ".*", `\$`, "$").Replace(regexp.QuoteMeta(pattern))).MatchString(text)
}

func streamThrough(mapper string) string {
	return "rddbatch streaming -q -D mapreduce.map.maxattempts=1 -input orders.csv -output out -mapper " + mapper
}

func aBucket(t *testing.T) []string {
	server := testbed.S3(t)
	return append(server.Env(), "S3=s3://"+server.Bucket(t))
}

// amazonsAnswerToAnExpiredToken is a fake, since MinIO's briefest session lasts
// a quarter of an hour.
func amazonsAnswerToAnExpiredToken(t *testing.T) []string {
	return keysFor(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, "<Error><Code>ExpiredToken</Code><Message>The provided token has expired.</Message></Error>")
	})))
}

func aTLSServer(t *testing.T) []string {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	return keysFor(t, server)
}

func keysFor(t *testing.T, server *httptest.Server) []string {
	t.Cleanup(server.Close)
	return []string{"AWS_ENDPOINT_URL_S3=" + server.URL, "AWS_ACCESS_KEY_ID=me", "AWS_SECRET_ACCESS_KEY=hunter2"}
}

func aFolderOnHDFS(t *testing.T) []string {
	cluster := testbed.OwnHDFS(t)
	dir := cluster.Dir(t)
	storeFile(t, cluster.Store(t, nil), dir+"/in", []byte("a\n"))
	return append(cluster.Env(), "HDFS="+cluster.URL(dir), "HADOOP="+cluster.Command(t).Path)
}

func kerberos(t *testing.T) []string { return testbed.SecureHDFS(t).Env() }

// aSmallDisk gives the shell a file system of 2 MB, in the folder small.
func aSmallDisk(t *testing.T) []string {
	needNamespaces(t)
	mount := scratchFile(t, `mkdir small && mount -t tmpfs -o size=2m none small && exec "$@"`)
	return []string{"SHELL_WRAPPER=unshare -rm sh " + mount}
}
