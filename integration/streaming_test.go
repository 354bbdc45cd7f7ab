package integration

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/format/compress"
)

func TestStreamingRecordedCases(t *testing.T) {
	cases, err := filepath.Abs("../../shared/streaming-cases")
	noError(t, err)
	if _, err := os.Stat(cases); err != nil {
		t.Skip("there are no recorded cases")
	}
	program, err := buildCommand()
	noError(t, err)
	if output, err := exec.Command(filepath.Join(cases, "run"), cases, program, "streaming", "-fs", "file:///").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// runInOneJVM runs the jobs of a file, a line each, with NUL between the words.
const runInOneJVM = `
public class Jobs {
  public static void main(String[] args) throws Exception {
    for (String job : java.nio.file.Files.readAllLines(java.nio.file.Path.of(args[0]))) {
      if (org.apache.hadoop.util.ToolRunner.run(new org.apache.hadoop.streaming.StreamJob(), job.split("\0")) != 0) {
        throw new Exception("failed: " + job.replace('\0', ' '));
      }
    }
    System.exit(0);
  }
}`

const javaLib = "org.apache.hadoop.mapred.lib."

// A jobDrawer draws jobs whose output does not depend on the order of equal keys.
type jobDrawer struct {
	*rand.Rand
	args []string
}

func (d *jobDrawer) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d *jobDrawer) set(name string, value any) {
	d.args = slices.Insert(d.args, 0, "-D", fmt.Sprint(name, "=", value))
}

func (d *jobDrawer) add(args ...string) { d.args = append(d.args, args...) }

// lines returns lines of so many fields, each made of one or two pieces.
func (d *jobDrawer) lines(separator string, fields func() int, pieces ...string) string {
	return drawLines(func() string {
		line := make([]string, fields())
		for i := range line {
			line[i] = d.pick(pieces...) + d.pick("", d.pick(pieces...))
		}
		return strings.Join(line, separator) + d.pick("\n", "\n", "\r\n")
	})
}

func drawLines(draw func() string) string {
	var text strings.Builder
	for range 300 {
		text.WriteString(draw())
	}
	return text.String()
}

func (d *jobDrawer) anyLines(separator string) string {
	return d.lines(separator, func() int { return 1 + d.IntN(5) }, "", "a", "Bc", "7", "é", "\uffff", "😀", "\xff", "\xe2\x82", "\xed\xa0\x80", "\xf0\x9f", " ")
}

func (d *jobDrawer) keySpecs(letters ...string) (specs string) {
	for range 1 + d.IntN(2) {
		first := 1 + d.IntN(3)
		specs += fmt.Sprint(" -k", first, d.pick("", "", ".2"), d.pick("", fmt.Sprint(",", first+d.IntN(2)), fmt.Sprint(",", first, ".2")), d.pick(letters...))
	}
	return specs
}

// partitioning draws keys and where they go. The reducer orders the values.
func (d *jobDrawer) partitioning() (input string) {
	separator := d.pick("\t", ",", ".")
	d.set("stream.map.output.field.separator", separator)
	d.set("mapreduce.map.output.key.field.separator", separator)
	d.set("stream.num.map.output.key.fields", 1+d.IntN(4))
	d.set("stream.reduce.input.field.separator", d.pick("\t", "::", separator))
	d.set("stream.num.reduce.output.key.fields", 1+d.IntN(2))
	d.set("mapreduce.partition.keypartitioner.options", d.pick("", d.keySpecs(""), d.keySpecs("")))
	d.add("-mapper", "cat", "-reducer", "env LC_ALL=C sort", "-partitioner", javaLib+d.pick("HashPartitioner", "KeyFieldBasedPartitioner", "KeyFieldBasedPartitioner"))
	if d.IntN(2) == 0 {
		d.add("-combiner", "cat")
	}
	return d.anyLines(separator)
}

// ordering draws key specs, with a last one that leaves no ties.
func (d *jobDrawer) ordering() (input string) {
	separator := d.pick("\t", ",")
	d.set("stream.num.map.output.key.fields", 9)
	d.set("mapreduce.map.output.key.field.separator", separator)
	d.set("mapreduce.job.output.key.comparator.class", javaLib+"KeyFieldBasedComparator")
	d.set("mapreduce.partition.keycomparator.options", d.keySpecs("", "r", "n", "nr")+" -k1"+d.pick("", " -r"))
	d.add("-mapper", "cat", "-reducer", "cat")
	return d.lines(separator, func() int { return 4 }, "12", "07", "30", "91x", "55e", "ab", "+4")
}

// numbers draws spellings whose ties are transitive.
func (d *jobDrawer) numbers() (input string) {
	d.set("mapreduce.job.output.key.comparator.class", javaLib+"KeyFieldBasedComparator")
	d.set("mapreduce.map.output.key.field.separator", ",")
	d.set("mapreduce.partition.keycomparator.options", "-k1,1"+d.pick("n", "nr")+" -k2 -k1")
	d.add("-mapper", "cat")
	return drawLines(func() string {
		return d.pick("", "-") + d.pick("1", "01", "12", "123456789012345678901") + d.pick("", ".5", ".50", ".05", "x", "y") + "," + d.pick("a", "b", "c") + "\n"
	})
}

func (d *jobDrawer) fieldSelection() (input string) {
	separator := d.pick(",", "::", `\|`)
	d.set("mapreduce.job.output.key.class", "org.apache.hadoop.io.Text")
	d.set("mapreduce.fieldsel.data.field.separator", separator)
	d.set("mapreduce.fieldsel.map.output.key.value.fields.spec", d.pick(":2,0-", "0-4:", "4,0-3:1,2-"))
	d.set("mapreduce.fieldsel.reduce.output.key.value.fields.spec", d.pick("1:0,3-", ":0-", "2-3:"))
	d.add("-mapper", javaLib+"FieldSelectionMapReduce", "-reducer", javaLib+"FieldSelectionMapReduce")
	return d.anyLines(strings.TrimPrefix(separator, `\`))
}

func (d *jobDrawer) aggregate() (input string) {
	d.add("-mapper", "cat", "-reducer", "aggregate")
	return drawLines(func() string {
		kind := d.pick("LongValueSum", "LongValueMax", "longvaluemin", "DoubleValueSum", "StringValueMax", "StringValueMin", "UniqValueCount", "ValueHistogram")
		return fmt.Sprintf("%s:%s\t%d\n", kind, d.pick("a", "b:c", ""), d.IntN(20)-5)
	})
}

// protocols passes lines through cat, in any of the formats and protocols.
func (d *jobDrawer) protocols() (input string) {
	d.add("-mapper", "cat", "-reducer", "cat", "-io", d.pick("rawbytes", "typedbytes", "keyonlytext", "text"))
	d.add("-inputformat", d.pick("TextInputFormat", javaLib+"NLineInputFormat", javaLib+"CombineTextInputFormat"))
	d.set("mapreduce.input.lineinputformat.linespermap", 100)
	d.set("stream.map.input.ignoreKey", false)
	return d.anyLines("\t")
}

func (d *jobDrawer) output(mayBeSequence bool) {
	d.add("-numReduceTasks", fmt.Sprint(1+d.IntN(5)))
	d.set("mapreduce.output.textoutputformat.separator", d.pick("\t", "=>"))
	d.set("mapreduce.output.fileoutputformat.compress", d.IntN(2) == 0)
	d.set("mapreduce.output.fileoutputformat.compress.type", d.pick("RECORD", "BLOCK"))
	d.set("mapreduce.output.fileoutputformat.compress.codec", "org.apache.hadoop.io.compress."+d.pick("Default", "Gzip", "BZip2", "Snappy")+"Codec")
	if mayBeSequence && d.IntN(2) == 0 {
		d.add("-outputformat", "org.apache.hadoop.mapred.SequenceFileOutputFormat")
	}
}

func TestStreamingRandomJobsEqualHadoops(t *testing.T) {
	_, err := buildCommand() // from this directory
	noError(t, err)
	t.Chdir(t.TempDir())
	var jobs [][]string
	var theirs strings.Builder
	forHadoop := func(args ...string) {
		quick := []string{"-fs", "file:///", "-jt", "local", "-D", "mapreduce.client.completion.pollinterval=20", "-D", "mapreduce.client.progressmonitor.pollinterval=20", "-D", "mapreduce.task.io.sort.mb=1"}
		theirs.WriteString(strings.Join(append(quick, args...), "\x00") + "\n")
	}
	for i := range 48 {
		d := &jobDrawer{Rand: rand.New(rand.NewPCG(7, uint64(i)))}
		kinds := []func() string{d.partitioning, d.ordering, d.partitioning, d.protocols, d.numbers, d.fieldSelection, d.aggregate, d.ordering}
		noError(t, os.WriteFile(fmt.Sprint("in", i), []byte(kinds[i%len(kinds)]()), 0o644))
		d.output(i%len(kinds) < 2)
		d.add("-input", fmt.Sprint("in", i), "-output")
		jobs = append(jobs, d.args)
		forHadoop(append(d.args, fmt.Sprint("theirs", i))...)
		rddbatch(t, nil, slices.Concat([]string{"streaming", "-fs", "file:///"}, d.args, []string{fmt.Sprint("ours", i)})...)

		// Each side reads the other's SequenceFiles, a part for a part.
		if slices.Contains(d.args, "-outputformat") {
			forHadoop(append(sequenceToText, "-input", fmt.Sprint("ours", i), "-output", fmt.Sprint("text-of-ours", i))...)
		}
	}
	noError(t, os.WriteFile("Jobs.java", []byte(runInOneJVM), 0o644))
	noError(t, os.WriteFile("jobs", []byte(theirs.String()), 0o644))
	testbed.HDFS(t).Hadoop(t, "Jobs.java", "jobs")

	for i, args := range jobs {
		ours, theirs := fmt.Sprint("ours", i), fmt.Sprint("theirs", i)
		got, want := plainParts(t, ours), plainParts(t, theirs)
		if slices.Contains(args, "-outputformat") {
			rddbatch(t, nil, slices.Concat([]string{"streaming", "-fs", "file:///"}, sequenceToText, []string{"-input", theirs, "-output", "text-of-" + theirs})...)
			got, want = plainParts(t, "text-of-"+ours), plainParts(t, "text-of-"+theirs)
		}
		if !maps.Equal(got, want) || len(strings.Join(slices.Collect(maps.Values(want)), "")) < 100 {
			t.Errorf("job %d, %q:\n got %.300q\nwant %.300q", i, args, got, want)
		}
	}
}

// sequenceToText gives one part, whose lines start with their file and their number.
var sequenceToText = []string{
	"-D", "mapreduce.job.maps=1", "-inputformat", "SequenceFileAsTextInputFormat",
	"-mapper", `sh -c 'cat -n | sed "s/^/${map_input_file##*/}/"'`,
}

func plainParts(t *testing.T, dir string) map[string]string {
	names, err := filepath.Glob(dir + "/[_p]*")
	noError(t, err)
	parts := map[string]string{}
	for _, name := range names {
		data, err := os.ReadFile(name)
		noError(t, err)
		if codec := compress.BySuffix(name); codec != nil {
			data, err = io.ReadAll(codec.NewReader(bytes.NewReader(data)))
			noError(t, err)
		}
		parts[filepath.Base(name)] = string(data)
	}
	return parts
}

func TestStreamingWithBarePathsOnHDFS(t *testing.T) {
	cluster := testbed.HDFS(t)
	store, dir := cluster.Store(t, nil), cluster.Dir(t)
	storeFile(t, store, dir+"/in/a", []byte("x\n"))
	storeFile(t, store, dir+"/where", []byte(`echo "$map_input_file"`))
	args := []string{"jar", "hadoop-streaming.jar", "-D", "mapred.map.tasks=1", "-files", "hdfs://" + dir + "/where#w", "-input", dir + "/in", "-output", dir + "/out", "-mapper", "w"}
	rddbatch(t, cluster.Env(), args...)
	expectStored(t, store, dir+"/out/part-00000", []byte(cluster.URL(dir+"/in/a")+"\t\n"))
	if again := tryRddbatch(t, cluster.Env(), args...); again.code != 5 {
		t.Errorf("a rerun gave %+v", again)
	}
}

func TestStreamingFailuresEndWithTheCause(t *testing.T) {
	in, out := scratchFile(t, "a\n"), filepath.Join(t.TempDir(), "out")
	job := []string{"-fs", "file:///", "-input", in, "-output", out, "-mapper", "sh -c 'seq 100000 >&2; exit 9'"}
	for _, c := range []struct {
		args []string
		code int
		says []string
	}{
		{append([]string{"streaming", "--cores", "1"}, job...), 1, []string{"seq 100000", in, "status 9", "    100000", "attempt 4"}},
		{append([]string{"streaming", "-nonsense"}, job...), 2, []string{"-nonsense"}},
		{append([]string{"jar", "streaming.jar", "-nonsense"}, job...), 1, []string{"-nonsense"}},
		{append([]string{"jar", "streaming.jar", "-input", in + "x"}, job...), 5, []string{in + "x"}},
		{[]string{"jar", "examples.jar", "pi"}, 255, []string{"examples.jar needs Java", "terasort"}},
	} {
		result := tryRddbatch(t, nil, c.args...)
		lines := strings.Split(strings.TrimSpace(result.stderr), "\n")
		last := strings.Join(lines[max(0, len(lines)-10):], "\n")
		if result.code != c.code || slices.ContainsFunc(c.says, func(s string) bool { return !strings.Contains(last, s) }) {
			t.Errorf("%q: exit code %d:\n%s", c.args, result.code, last)
		}
	}
}

func TestStreamingScriptsDoNotOutliveAKill(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		dir, temp := t.TempDir(), t.TempDir()
		fifo := filepath.Join(dir, "held")
		noError(t, syscall.Mkfifo(fifo, 0o600))
		job := []string{"streaming", "--temp-dir", temp, "-fs", "file:///", "-input", scratchFile(t, ""), "-output", filepath.Join(dir, "out"), "-mapper"}
		cmd := command(t, []string{"FIFO=" + fifo}, append(job, `sh -c 'exec 7>$FIFO; trap "" TERM; (setsid sleep 600 &); sleep 600 & echo >&7; wait'`)...)
		noError(t, cmd.Start())
		held, err := os.Open(fifo)
		noError(t, err)
		defer held.Close()
		_, err = held.Read(make([]byte, 1))
		noError(t, err)
		noError(t, cmd.Process.Signal(signal))
		if cmd.Wait() == nil {
			t.Errorf("the job succeeded after %v", signal)
		}
		ended := make(chan struct{})
		go func() { _, _ = io.Copy(io.Discard, held); close(ended) }()
		select {
		case <-ended:
		case <-time.After(time.Minute):
			t.Fatalf("a script outlived %v", signal)
		}

		rddbatch(t, nil, append(job, "cat")...)
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			t.Errorf("after %v the next run left %v", signal, left)
		}
	}
}
