package streaming

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/running"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type tree = map[string]string

// enter makes a folder of files the working directory, with no Hadoop settings.
func enter(t *testing.T, files tree) {
	t.Chdir(t.TempDir())
	t.Setenv("HADOOP_CONF_DIR", "none")
	for name, contents := range files {
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		check(t, os.WriteFile(name, []byte(contents), 0o755))
	}
}

func claimNone([]string) int { return 0 }

// runJob runs from the folder in to the folder out. The arguments are cut at " | ".
// The job goes through gob, as it would on its way to a worker.
func runJob(t *testing.T, args string, options ...sink.Option) (log string, err error) {
	t.Helper()
	var words []string
	for option := range strings.SplitSeq(args+" | -input in | -output out", " | ") {
		words = append(words, strings.SplitN(option, " ", 2)...)
	}
	parsed, err := Parse(words, claimNone)
	if err != nil {
		return "", err
	}
	var wire, logged bytes.Buffer
	var job Job
	check(t, gob.NewEncoder(&wire).Encode(parsed))
	check(t, gob.NewDecoder(&wire).Decode(&job))

	temp := t.TempDir()
	s, err := rdd.NewSession(rdd.Config{TempDir: temp, Memory: 64 << 20})
	check(t, err)
	defer s.Close()
	summary, err := job.Run(t.Context(), s, &Log{To: &logged}, options...)
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	return logged.String() + summary, err
}

func readOutput(t *testing.T) tree {
	files := tree{}
	check(t, fs.WalkDir(os.DirFS("out"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name[0] != '_' {
			data, readErr := os.ReadFile(filepath.Join("out", name))
			files[name], err = string(data), readErr
		}
		return err
	}))
	return files
}

const (
	oneMap  = "-D mapreduce.job.maps=1 | "
	mapOnly = " | -reducer NONE"
	byField = "-D mapreduce.job.output.key.comparator.class=" + lib + "KeyFieldBasedComparator | -D mapreduce.partition.keycomparator.options="
	part0   = "part-00000"
	part1   = "part-00001"
)

func TestJobs(t *testing.T) {
	for name, c := range map[string]struct {
		files tree
		args  string
		want  tree
		logs  []string
	}{
		"a small file has two maps": {
			tree{"in/a": "1\n2\n3\n4\n"}, "-mapper cat" + mapOnly, tree{part0: "1\t\n2\t\n3\t\n", part1: "4\t\n"}, []string{"Launched map tasks=2"}},
		"values keep the order of the input": {
			tree{"in/a": "k\t3\nj\t9\nk\t1\nk\t2\n"}, "-mapper cat", tree{part0: "j\t9\nk\t3\nk\t1\nk\t2\n"}, []string{"Reduce input groups=2"}},
		"an empty key is a group": {tree{"in/a": "\na\n\n"}, "-mapper cat", tree{part0: "\t\n\t\na\t\n"}, []string{"Reduce input groups=2"}},
		"a combiner keeps the order of the map's key": {
			tree{"in/a": "k\t1\ta\nk\t2\tb\n", "in/b": "k\t1\tc\nk\t2\td\n"},
			"-D stream.num.map.output.key.fields=2 | -mapper cat | -combiner cat | -reducer cat",
			tree{part0: "k\t1\ta\nk\t1\tc\nk\t2\tb\nk\t2\td\n"}, []string{"Combine input records=4"}},
		"a combiner's output is not sorted again": {
			tree{"in/a": "b\na\nc\n"}, oneMap + "-mapper cat | -combiner sort -r", tree{part0: "c\t\nb\t\na\t\n"}, nil},
		"an empty first line is read once": {
			tree{"in/a": "\nab\r\nc"}, "-inputformat NLineInputFormat | -mapper cat" + mapOnly,
			tree{part0: "1\tab\n", part1: "5\tc\n", "part-00002": "0\t\n"}, nil},
		"every mark is found": {
			tree{"in/a": "<<p>1<</p><p>2</p> <p>3"}, "-D mapreduce.job.maps=7 | -inputreader StreamXmlRecordReader,begin=<p>,end=</p> | -mapper cat",
			tree{part0: "<p>1<</p>\t\n<p>2</p>\t\n"}, nil},
		"a long field separator is cut whole": {
			tree{"in/a": "a::b::100\na::b::21\na::b::19\n"}, byField + "-k3,3n | -D map.output.key.field.separator=:: | -mapper cat",
			tree{part0: "a::b::19\t\na::b::21\t\na::b::100\t\n"}, nil},
		"missing slices tie": {
			tree{"in/a": "a\nc\nb\n"}, byField + "-k2,2 -k1,1r | -mapper cat", tree{part0: "c\t\nb\t\na\t\n"}, nil},
		"control characters and spaces are kept": {
			tree{"in/a": ""}, "-D mapred.textoutputformat.separator=\x01 | -cmdenv X=a b | -mapper printenv X", tree{part0: "a b\x01\n"}, nil},
		"aggregate keeps invalid bytes": {
			tree{"in/a": "longvaluesum:\xff\t+2\nLongValueSum:a\t-1\n"}, "-mapper cat | -reducer AGGREGATE", tree{part0: "a\t-1\n\xff\t2\n"}, nil},
		"Java's word count": {
			tree{"in/a": "b a\fb\n"}, "-mapper " + tokenCountMapper + " | -combiner " + longSumReducer + " | -reducer " + longSumReducer,
			tree{part0: "a\t1\nb\t2\n"}, []string{"Combine output records=2"}},
		"files are combined up to a size": {
			tree{"in/a": "1\n", "in/b": "2\n", "in/c": "3\n"}, "-D mapred.max.split.size=4 | -inputformat CombineTextInputFormat | -mapper cat" + mapOnly,
			tree{part0: "0\t1\n0\t2\n", part1: "0\t3\n"}, nil},
		"every list is shipped, and a named file is visible": {
			tree{"in/a": "", "x/one": "1\n", "x/dir/two": "2\n", "three": "3\n"}, "-files x/one | -files x/dir#d | -mapper cat one d/two ./three",
			tree{part0: "1\t\n2\t\n3\t\n"}, nil},
		"other local files are out of reach": {
			tree{"in/a": "", "precious": ""}, "-mapper ls" + mapOnly, tree{part0: "tmp\t\n"}, nil},
		"a map's side files are published once": {
			tree{"in/a": "", "m": `d=${mapreduce_task_output_dir#file:}; : >$d/empty; seq 2 >$d/$N; touch $d/try${mapred_task_id##*_}; [ -e $d/try1 ]`},
			"-cmdenv N=side | -mapper m", tree{part0: "", "empty": "", "side": "1\n2\n", "try1": ""}, nil},
		"only the attempt that succeeds counts": {
			tree{"in/a": "", "m": `echo reporter:counter:g,n,5 >&2; echo 'reporter:counter:g,n, 1' >&2; echo ${mapred_task_id##*_}; [ ${mapred_task_id##*_} = 1 ]`},
			"-mapper m", tree{part0: "1\t\n"}, []string{"\tg\n\t\tn=5\n", "Failed map tasks=1", "_m_000000_0, Status : FAILED\nError: ", "is not reporter:counter:"}},
		"a share of the maps may fail": {
			tree{"in/a": "good\n", "in/b.gz": "bad"}, oneMap + "-D mapred.max.map.failures.percent=50 | -D mapred.map.max.attempts=1 | -mapper cat",
			tree{part0: "good\t\n"}, []string{"Tasks given up=1", "Launched map tasks=2"}},
		"a lost reducer has no part": {
			tree{"in/a": "a\n"}, "-D mapreduce.reduce.failures.maxpercent=50 | -D mapreduce.reduce.maxattempts=2 | -numReduceTasks 2 | -mapper cat | -reducer grep a",
			tree{part0: "a\t\n"}, []string{"Failed reduce tasks=2"}},
		"no input and no reducer": {tree{"in/_hidden": ""}, "-mapper cat" + mapOnly, tree{}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			enter(t, c.files)
			log, err := runJob(t, c.args)
			check(t, err)
			if got := readOutput(t); !maps.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			for _, want := range c.logs {
				if !strings.Contains(log, want) {
					t.Errorf("the log lacks %q:\n%s", want, log)
				}
			}
		})
	}
}

func TestFailuresSayWhyAndLeaveNoOutput(t *testing.T) {
	enter(t, tree{
		"in/a": "LongValueSum:x\t9223372036854775807\nLongValueSum:x\t1\n", "x/m": "",
		"m":    "echo Traceback >&2; echo reporter:status:busy >&2; exit 7",
		"many": "seq -f reporter:counter:g,%g,1 121 >&2",
		"some": "seq -f reporter:counter:g$mapred_task_is_map,%g,1 61 >&2; echo x",
		"dos":  "#!/bin/sh\r\n",
	})
	for args, want := range map[string]string{
		"-mapper m":                                                          "in/a: the mapper `m` exited with status 7; its stderr ended with:\n    Traceback$",
		"-mapper cat | -reducer sh -c 'kill $$'":                             "_r_000000 failed.*the reducer .* was killed by signal 15",
		"-mapper cat | -combiner false":                                      "the combiner `false` exited with status 1",
		"-D mapred.task.timeout=100 | -mapper sleep 300":                     "timed out",
		"-mapper dos":                                                        "#! line",
		"-mapper absent":                                                     "`absent` could not start",
		"-mapper many":                                                       "120 counters",
		"-mapper some | -reducer some":                                       "120 counters",
		"-mapper cat | -reducer aggregate":                                   "LongValueSum:x.*64 bits",
		`-io rawbytes | -mapper printf \0\0`:                                 "not rawbytes at record 1: it ends inside",
		"-io typedbytes | -mapper printf \x07\x7f\x01\x01\x01":               "128 MiB",
		"-D mapred.max.map.failures.percent=50 | -input in | -mapper m":      "more than the 1 map tasks(?s:.*)Traceback",
		"-mapper com.example.MyMapper":                                       "com.example.MyMapper cannot run",
		"-partitioner com.example.P":                                         "com.example.P cannot run",
		"-inputformat org.apache.hadoop.mapreduce.lib.input.TextInputFormat": "cannot run",
		"-D mapred.output.compress=true | -D mapred.output.compression.codec=com.hadoop.LzoCodec": "LzoCodec",
		"-files m,x/m":        "both .* are shipped as m",
		"-files m#../m":       "plain name",
		"-file absent":        "cannot ship absent",
		"-numReduceTasks two": "not a whole number",
		"-numReduceTasks -1":  "between 0 and",
		"-maper cat":          "mapper",
		byField + "-k1,1x":    "key spec",
		"-mapper ''":          "no command",
	} {
		_, err := runJob(t, oneMap+"-D mapred.map.max.attempts=1 | -D mapred.reduce.max.attempts=1 | "+args)
		if err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("%s: got %v", args, err)
		}
		if entries, _ := os.ReadDir("."); len(entries) != 6 {
			t.Fatalf("%s left %v", args, entries)
		}
	}
}

func TestSecretsReachNeitherScriptsNorTheLog(t *testing.T) {
	enter(t, tree{"in/a": "", "m": `echo "[$fs_s3a_secret_key] $db_password $TOKEN ${#db_password}" >&2; exit 1`})
	log, err := runJob(t, "-D fs.s3a.secret.key=hush-1 | -D db.password=hush-2 | -cmdenv TOKEN=hush-3 | -verbose | -mapper m hush-1")
	if err == nil || !strings.HasSuffix(err.Error(), "[] [secret] [secret] 6") || strings.Contains(log+err.Error(), "hush") {
		t.Errorf("got %v, and %s", err, log)
	}
}

func TestReruns(t *testing.T) {
	enter(t, tree{"in/a": "a\n"})
	for _, step := range []struct {
		args  string
		mode  sink.Mode
		says  string
		parts int
	}{
		{"-mapper cat", sink.Append, "Done", 1},
		{"-mapper cat", sink.Fail, "exists", 1},
		{"-mapper cat", sink.Append, "Nothing to do", 1},
		{"-mapper sort", sink.Append, "Done", 2},
		{"-outputformat NullOutputFormat", sink.Fail, "Done", 2},
		{"-mapper cat", sink.SkipIfDone, "Nothing to do", 2},
		{"-mapper cat", sink.Replace, "Done", 1},
	} {
		log, err := runJob(t, step.args, step.mode)
		if err != nil {
			log = err.Error()
		}
		if got := readOutput(t); !strings.Contains(log, step.says) || len(got) != step.parts {
			t.Fatalf("%+v: got %q, and %s", step, got, log)
		}
	}
}

func TestTheLogIsWhatClientsParse(t *testing.T) {
	enter(t, tree{"in/a": "a\n"})
	log, err := runJob(t, "-mapper cat")
	check(t, err)
	messages := regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} INFO [\w.]+: `).Split(log, -1)
	for _, want := range []string{
		`Submitted application application_\d+_\d{4}`, `Running job: job_\d+_\d{4}`, ` map 100% reduce 100%`,
		`Counters: \d+(\n\t[\w -]+(\n\t\t[\w ]+=\d+)+)+`, `Output directory: out`,
	} {
		if !slices.ContainsFunc(messages, regexp.MustCompile("^"+want+"\n$").MatchString) {
			t.Errorf("no record is %s in\n%s", want, log)
		}
	}
}

// killer kills the job whose id it sees in the log, as Luigi does.
type killer struct{ t *testing.T }

func (k killer) Write(record []byte) (int, error) {
	if _, id, ok := strings.Cut(string(record), "Submitted application application_"); ok {
		go running.Kill(k.t.Context(), strings.TrimSpace(id)) //nolint:errcheck // the job's end shows it
	}
	return len(record), nil
}

func TestAJobCanBeKilledByItsID(t *testing.T) {
	enter(t, tree{"in": ""})
	job, err := Parse([]string{"-input", "in", "-output", "out", "-mapper", "sleep 60"}, claimNone)
	check(t, err)
	s, err := rdd.NewSession(rdd.Config{})
	check(t, err)
	defer s.Close()
	if _, err := job.Run(t.Context(), s, &Log{To: killer{t}}); !errors.Is(err, running.ErrKilled) {
		t.Errorf("got %v", err)
	}
}

func TestInputLargerThanMemoryIsCombinedAndSorted(t *testing.T) {
	enter(t, tree{"in/a": ""})
	log, err := runJob(t, byField+"-nr | -mapper seq -f %090.0f 400000 | -combiner cat | -reducer awk '$1 != 400001 - NR { exit 1 } END { print NR }'")
	check(t, err)
	if got := readOutput(t)[part0]; got != "400000\t\n" {
		t.Errorf("got %q, and %s", got, log)
	}
}

func FuzzSplitCommand(f *testing.F) {
	f.Add(`a  'b c' "d 'e'"f'' g\ h'i`)
	words := regexp.MustCompile(`'([^']*)'?|"([^"]*)"?|([^ '"]+)`)
	f.Fuzz(func(t *testing.T, command string) {
		var want []string
		for _, match := range words.FindAllStringSubmatch(command, -1) {
			if word := cmp.Or(match[1:]...); word != "" {
				want = append(want, word)
			}
		}
		if got := splitCommand(command); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("-Da=${a}\n-mapper\nx 'y\n-files\na#b,c\n-input\n{a,b},c\nd\n-inputreader\nStreamXmlRecordReader,begin=a,end")
	f.Add("-reducer\n" + fieldSelection + "\n-D\nreduce.output.key.value.fields.spec=1,2-4:5-\n-numReduceTasks=0x2")
	f.Setenv("HADOOP_CONF_DIR", "none")
	f.Fuzz(func(t *testing.T, lines string) {
		if strings.Contains(lines, "conf") {
			t.Skip("it would read any file")
		}
		job, err := Parse(append([]string{"-input", "i", "-output", "o"}, strings.Split(lines, "\n")...), claimNone)
		if err == nil && (job.Mapper.Command == "") == (job.Mapper.Class == "") {
			t.Errorf("the mapper is %+v", job.Mapper)
		}
	})
}
