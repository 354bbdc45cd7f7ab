package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
)

// fsScript has a command on each line, with ~ between the words of one argument.
// $L is a local folder, $H the home folder and $U its URL. The outcome of a line
// that starts with ! is one that only HDFS gives.
const fsScript = `
-mkdir a/b
-mkdir -p a/b c
-mkdir a
-mkdir -p a
-ls a/b
-put $L/text $L/empty a
-put $L/text a
-put -f $L/text a
-put $L/text missing/x
-put $L/text missing/
-put $L/text $L/empty missing
-put $L/text $L/empty a/text
-put $L/nothing a
-put $L/tree t
-put $L/tree t
-put $L/tree t
-put - made/by/stdin
-put - made/by/stdin
!-put -p $L/old a/old
!-stat %y~%a~%x a/old
-touchz a/.hidden a/_SUCCESS a/empty
-touchz a/text a missing/x
-mkdir -p a/text
-ls -C
-ls -C a ./a/b/.. $H/a/ $U/a
-ls -C -R t
-ls -C -r a
-ls -C -d a a/* t/*/{one,sub} a/[^_]* a/?ext a/{b,../c}
-ls missing a/none* a/text/below
!-ls a a/text hdfs://$H/t/*
!-ls -R .
!-ls -h -S a
!-ls -d -h a a/b
!-lsr t
-cat a/text made/by/stdin
-cat a t/o* missing
-head a/text
-tail a/text
-tail a/empty
-stat %n~%b~%F~%%~%z~% a/text
!-stat %r~%o~%u~%g~%a~%A~%b~%F a/text a
-stat missing
-test -e a
-test -e missing
-test -e none*
-test -d a/text
-test -f a/text
-test -f a/*
-test -s a/text
-test -z a/text
-test -r a/text
-test -w a/text
!-test -s a
!-du a
!-du -s -h a t
!-du -v
-count a t a/text
-count -h -v -q a
-find . -name *e* -a -iname T*
-find t
-find t -name one -print0
-cp a/text c
-cp a/text c
-cp -f a/text c/text
-cp a/text a
-cp -f a/text a/text
-cp a a/b
-cp t c/t
-cp t a/text
-cp file://$L/text c/local
-mv c/local c/text
-mv -f c/local c/text
-mv c/local c/moved
-mv c/moved missing/x
-mv c/t c/moved a/b
-mv c/text a
-mv a/text a
-mv missing a
!-mv c/text file://$L/moved
-get a/text $L/got
-get a/text $L/got
-get -f made/by/stdin $L/got
-get t $L/got-tree
-get a/text $L/missing/x
-copyToLocal t/one $L/tree
-getmerge -nl t $L/merged
-cat file://$L/got file://$L/merged file://$L/got-tree/sub/two
-getmerge -nl -skip-empty-file a $L/merged
-cat file://$L/merged
-getmerge missing $L/merged
-moveFromLocal $L/got c
-test -e file://$L/got
-put $L/packed.gz $L/text c/..
-cp packed.gz nameless
-text packed.gz nameless a/text a/empty
!-appendToFile $L/text $L/old c/text
!-appendToFile - c/new
!-appendToFile $L/old c/new
!-cat c/text c/new
!-rm -f c/new
!-D dfs.blocksize=1536 -put $L/text c/blocks
!-checksum a/text a/empty c/blocks
!-chmod -R go-rx,u+X t
!-chmod 1777 a/b
!-chmod u=rx,g+w,o-r a/text
!-chmod +t a
!-chmod -w a/empty
-chmod 999 a
!-chown -R ann:staff t/sub
!-chgrp wheel a/text
!-setrep 1 t/sub
!-touch -t 20200102:030405 a/touched a/text
!-touch -m -t 20210102:030405 a/touched
!-touch -c a/untouched
!-stat %y~%x a/touched
!-ls -t -C a/touched a/text
!-ls -R a t
!-rm -f a/touched c/blocks
-rmdir a a/text
-rmdir --ignore-fail-on-non-empty a
-rm made/by/stdin
-rmdir made/by
-rm a missing none*
-rm -f missing none*
-rm -R -f -skipTrash a/b t/tree/*
-rmr made
!-D fs.trash.interval=60 -rm -r c
!-D fs.trash.interval=60 -rm -r $H
!-ls -C -R .Trash/Current$H
!-D fs.trash.interval=60 -rm -r .Trash
-rm -r -f c
-ls -C -R
-ls -x
-mv a
-nonsense
-test a
`

// fsInOneJVM runs the commands in a file, and leaves each one's outcome in files.
const fsInOneJVM = `
import java.io.*;
import java.nio.file.*;
public class Shell {
  public static void main(String[] args) throws Exception {
    int i = 0;
    for (String line : Files.readAllLines(Path.of(args[0]))) {
      String name = args[0] + i++;
      System.setIn(new ByteArrayInputStream("typed\n".getBytes()));
      System.setOut(new PrintStream(name + ".out"));
      System.setErr(new PrintStream(name + ".err"));
      var config = new org.apache.hadoop.conf.Configuration();
      config.setBoolean("fs.hdfs.impl.disable.cache", line.contains("blocksize"));
      int code = org.apache.hadoop.util.ToolRunner.run(config, new org.apache.hadoop.fs.FsShell(), line.split("\0"));
      Files.writeString(Path.of(name + ".code"), "" + (code & 255));
    }
    System.exit(0);
  }
}`

func fsOfHadoop(t *testing.T, cluster *testbed.Cluster, commands [][]string) (outcomes []outcome) {
	t.Helper()
	var script strings.Builder
	for _, args := range commands {
		fmt.Fprintln(&script, strings.Join(args, "\x00"))
	}
	dir := t.TempDir()
	noError(t, os.WriteFile(dir+"/Shell.java", []byte(fsInOneJVM), 0o644))
	noError(t, os.WriteFile(dir+"/script", []byte(script.String()), 0o644))
	cluster.Hadoop(t, dir+"/Shell.java", dir+"/script")
	for i := range commands {
		read := func(suffix string) string {
			data, err := os.ReadFile(fmt.Sprint(dir, "/script", i, suffix))
			noError(t, err)
			return string(data)
		}
		code, err := strconv.Atoi(read(".code"))
		noError(t, err)
		outcomes = append(outcomes, outcome{read(".out"), read(".err"), code})
	}
	return outcomes
}

// An fsSite is where a run of the script takes place.
type fsSite struct {
	system, home, local string
	env                 []string
}

func (s fsSite) prepare(t *testing.T) {
	t.Helper()
	noError(t, os.RemoveAll(s.local))
	script := `mkdir -p "$0"/tree/sub && cd "$0" && seq 3000 >text && : >empty && echo 1 >tree/one && printf 2 >tree/sub/two &&
		echo packed | gzip -n >packed.gz && echo old >old && chmod 640 old && touch -t 200102030405 old`
	noError(t, exec.Command("sh", "-c", script, s.local).Run())
}

func (s fsSite) command(line string) []string {
	args := []string{"-fs", s.system + "/", "-D", "dfs.user.home.dir.prefix=" + filepath.Dir(s.home)}
	spell := strings.NewReplacer("$L", s.local, "$H", s.home, "$U", s.system+s.home, "~", " ")
	for word := range strings.FieldsSeq(strings.TrimPrefix(line, "!")) {
		args = append(args, spell.Replace(word))
	}
	return args
}

func (s fsSite) run(t *testing.T, line string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := command(t, s.env, append([]string{"fs"}, s.command(line)...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("typed\n"), &stdout, &stderr
	if s.system == "file://" {
		cmd.Dir, cmd.Env = s.home, append(cmd.Env, "HOME="+s.home)
	}
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return s.normalize(outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()})
}

var (
	listedTime = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d `)
	logRecords = regexp.MustCompile(`(?m)^.* INFO .*\n`)
)

// normalize removes what differs from run to run, and from store to store.
func (s fsSite) normalize(o outcome) outcome {
	places := strings.NewReplacer(s.system+s.home, "$U", s.home, "$H", s.local, "$L")
	o.stdout = listedTime.ReplaceAllString(places.Replace(o.stdout), "TIME ")
	o.stderr = logRecords.ReplaceAllString(places.Replace(o.stderr), "")
	if o.code == 255 { // the usage that follows is our own
		o.stderr, _, _ = strings.Cut(o.stderr, "\n")
	}
	return o
}

func TestFsAgreesWithHadoop(t *testing.T) {
	cluster, server := testbed.HDFS(t), testbed.S3(t)
	lines := strings.Split(strings.TrimSpace(fsScript), "\n")
	user, local := "/"+conf.UserName(), t.TempDir()+"/local"
	onHDFS := func() fsSite { return fsSite{cluster.URL(""), cluster.Dir(t) + user, local, cluster.Env()} }

	model := onHDFS()
	model.prepare(t)
	var commands [][]string
	for _, line := range append([]string{"-mkdir -p $H"}, lines...) {
		commands = append(commands, model.command(line))
	}
	want := fsOfHadoop(t, cluster, commands)[1:]

	for name, site := range map[string]fsSite{
		"hdfs":  onHDFS(),
		"s3":    {"s3://" + server.Bucket(t), "/user" + user, local, server.Env()},
		"local": {"file://", t.TempDir(), local, nil},
	} {
		t.Run(name, func(t *testing.T) {
			site.prepare(t)
			site.run(t, "-mkdir -p $H")
			for i, line := range lines {
				got, want := site.run(t, line), model.normalize(want[i])
				if got != want && (name == "hdfs" || line[0] != '!') {
					t.Errorf("%s\n got %d %s%.1500s\nwant %d %s%.1500s", line, got.code, got.stderr, got.stdout, want.code, want.stderr, want.stdout)
				}
			}
		})
	}
}

func TestFsHomeFollowsThePrincipal(t *testing.T) {
	cluster := testbed.SecureHDFS(t)
	for _, credentials := range []string{"KRB5CCNAME=" + cluster.Kinit(t), "KRB5_CLIENT_KTNAME=" + cluster.Keytab} {
		result := tryRddbatch(t, append(cluster.Env(), credentials), "fs", "-mkdir", "missing/x")
		if want := "/user/" + testbed.User + "/missing': No such file"; !strings.Contains(result.stderr, want) {
			t.Errorf("%s: %s", credentials, result.stderr)
		}
	}
}

// sameJSON lets an Avro map's keys differ in order: Hadoop's is that of a HashMap.
func sameJSON(a, b string) bool {
	var first, second any
	return len(a) == len(b) && json.Unmarshal([]byte(a), &first) == nil && json.Unmarshal([]byte(b), &second) == nil &&
		reflect.DeepEqual(first, second)
}

func TestFsPrintsBinaryFormatsAsHadoopDoes(t *testing.T) {
	var commands [][]string
	for _, pattern := range []string{"seq/*.none.seq", "seq/*default.seq", "tables/*.null.avro", "tables/*.deflate.avro", "text/lines.[bdg]*"} {
		names, _ := filepath.Glob("../../shared/formats/" + pattern)
		for _, name := range names {
			name, err := filepath.Abs(name)
			noError(t, err)
			commands = append(commands, []string{"-text", "file://" + name})
		}
	}
	if commands == nil {
		t.Skip("there are no sample files")
	}
	for i, want := range fsOfHadoop(t, testbed.HDFS(t), commands) {
		got := strings.Split(rddbatch(t, nil, append([]string{"fs"}, commands[i]...)...), "\n")
		for n, line := range strings.Split(want.stdout, "\n") {
			if want.code != 0 || n >= len(got) || got[n] != line && !sameJSON(got[n], line) {
				t.Errorf("%s, line %d: %s\n got %.900q\nwant %.900q", commands[i], n+1, want.stderr, got[min(n, len(got)-1)], line)
				break
			}
		}
	}
}
