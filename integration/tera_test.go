package integration

import (
	"os"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/integration/testbed"
)

// teraInOneJVM makes, sorts and checks rows of its own, and checks ours.
const teraInOneJVM = `
import org.apache.hadoop.examples.terasort.*;
import org.apache.hadoop.util.*;
public class Tera {
  static void run(Tool tool, String args) throws Exception {
    String local = "-Dmapreduce.framework.name=local -Dmapreduce.client.completion.pollinterval=20 -Dmapreduce.client.progressmonitor.pollinterval=20 ";
    if (ToolRunner.run(tool, (local + args).split(" ")) != 0) throw new Exception("failed: " + args);
  }
  public static void main(String[] args) throws Exception {
    String ours = args[0] + "/ours/", theirs = args[0] + "/theirs/";
    run(new TeraGen(), "50000 " + theirs + "rows");
    run(new TeraSort(), "-Dmapreduce.job.reduces=7 " + ours + "rows " + theirs + "sorted");
    run(new TeraValidate(), ours + "sorted " + theirs + "report");
    System.exit(0);
  }
}`

func TestTeraSortIsInterchangeableWithHadoops(t *testing.T) {
	cluster := testbed.HDFS(t)
	dir, env := cluster.Dir(t), cluster.Env()
	ours := func(args string) string {
		return rddbatch(t, env, strings.Fields(strings.ReplaceAll(args, "$", dir))...)
	}
	ours("teragen -D mapreduce.job.maps=3 50k $/ours/rows --workers 2")
	ours("jar hadoop-mapreduce-examples.jar terasort -Dmapreduce.job.reduces=7 $/ours/rows $/ours/sorted --workers 2")
	ours("teravalidate $/ours/sorted $/ours/report --workers 2")

	t.Chdir(t.TempDir()) // Hadoop leaves a link to its cut keys there
	noError(t, os.WriteFile("Tera.java", []byte(teraInOneJVM), 0o644))
	cluster.Hadoop(t, "Tera.java", cluster.URL(dir))

	if ours("fs -cat $/ours/rows/*") != ours("fs -cat $/theirs/rows/*") {
		t.Error("the generated rows differ")
	}
	// A checksum line has each file's name, and stands for its contents.
	got := strings.ReplaceAll(ours("fs -checksum $/ours/{sorted,report}/*"), "/ours/", "/theirs/")
	if want := ours("fs -checksum $/theirs/{sorted,report}/*"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if report := ours("fs -cat $/theirs/report/part-r-00000"); !strings.HasPrefix(report, "checksum\t") || strings.Contains(report, "error") {
		t.Errorf("Hadoop's report on our sort: %s", report)
	}
}
