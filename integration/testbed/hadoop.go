package testbed

import (
	"bytes"
	"fmt"
	"html"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// launcher stands in for the scripts of Hadoop's distribution, which Maven does
// not carry. The JVM's options favour a quick start.
const launcher = `#!/bin/sh
command=$1
shift
case $command in
fs) command=org.apache.hadoop.fs.FsShell ;;
jar) command=org.apache.hadoop.util.RunJar ;;
key) command=org.apache.hadoop.crypto.key.KeyShell ;;
version) command=org.apache.hadoop.util.VersionInfo ;;
fsck) command=org.apache.hadoop.hdfs.tools.DFSck ;;
ec) command=org.apache.hadoop.hdfs.tools.ECAdmin ;;
crypto) command=org.apache.hadoop.hdfs.tools.CryptoAdmin ;;
dfsadmin) command=org.apache.hadoop.hdfs.tools.DFSAdmin ;;
haadmin) command=org.apache.hadoop.hdfs.tools.DFSHAAdmin ;;
esac
exec java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
	--add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED \
	${KRB5_CONFIG:+"-Djava.security.krb5.conf=$KRB5_CONFIG"} $HADOOP_OPTS \
	-classpath "$HADOOP_CONF_DIR:$(dirname "$0")/jars/*${HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}" "$command" "$@"
`

const logSettings = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
`

var hadoopProgram = sync.OnceValues(func() (string, error) {
	jars, err := hadoopJars()
	if err != nil {
		return "", err
	}
	dir, err := TempDir()
	if err != nil {
		return "", err
	}
	if err := os.Symlink(jars, filepath.Join(dir, "jars")); err != nil {
		return "", err
	}
	return filepath.Join(dir, "hadoop"), writeFiles(dir, map[string]string{"hadoop": launcher})
})

// Jar returns one of Hadoop's jars, such as "hadoop-streaming" or
// "hadoop-mapreduce-examples".
func Jar(t testing.TB, artifact string) string {
	t.Helper()
	return filepath.Join(require(t, hadoopJars), artifact+"-"+hadoopVersion+".jar")
}

// Command returns the real hadoop command, set up for this cluster. Its first
// argument is fs, jar, fsck, dfsadmin, ec or the name of a class.
func (c *Cluster) Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), require(t, c.program), args...)
	command.Env = append(os.Environ(), c.Env()...)
	return command
}

// Hadoop runs [Cluster.Command], which must succeed, and returns its output.
func (c *Cluster) Hadoop(t testing.TB, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := c.Command(t, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("hadoop %s: %v\n%s%s", strings.Join(args, " "), err, tail(output), tail(stderr.Bytes()))
	}
	return string(output)
}

func siteFile(properties map[string]string) string {
	var xml strings.Builder
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(&xml, "<property><name>%s</name><value>%s</value></property>\n", name, html.EscapeString(properties[name]))
	}
	return "<configuration>\n" + xml.String() + "</configuration>\n"
}
