package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// filesIn lists the files below dir, without what is random in their names.
func filesIn(t *testing.T, dir string) string {
	t.Helper()
	var names []string
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return regexp.MustCompile(`merged-\w+`).ReplaceAllString(strings.Join(names, " "), "M")
}

// runJob runs the text of a job file, and returns what it printed.
func runJob(t *testing.T, format string, args ...any) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "job.yaml")
	writeFile(t, name, fmt.Sprintf(format, args...))
	stdout, _ := succeed(t, "run", name)
	return stdout
}

// compactTwice checks that a rerun does nothing, and returns the first's messages.
func compactTwice(t *testing.T, args ...string) string {
	t.Helper()
	_, first := succeed(t, append([]string{"compact"}, args...)...)
	if _, second := succeed(t, append([]string{"compact"}, args...)...); !strings.Contains(second, "Nothing to do") {
		t.Error("the rerun says:", second)
	}
	return first
}

func TestCompactKeepsRowsOrderAndFolders(t *testing.T) {
	source := filepath.Join(t.TempDir(), "rows.csv")
	rows := "key,value,day\n"
	for i := range 3000 {
		rows += fmt.Sprintf("%d,\"a,\"\"%d\"\"\nb\",%d\n", i, i*i, i%2)
	}
	writeFile(t, source, rows)
	for _, format := range []string{"csv", "csv, compression: gzip", "tsv", "jsonl, compression: zstd", "parquet", "avro", "sequence"} {
		t.Run(format, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "table")
			for _, limit := range []int{3000, 10} {
				runJob(t, "{from: %q, steps: [limit: %d], to: {path: %q, mode: append, partition_by: day, file_size: 1B, format: %s}}", source, limit, dir, format)
			}
			read := func() string { return runJob(t, `{from: %q, to: {path: "-", format: csv}}`, dir) }
			before, files := read(), filesIn(t, dir)
			compactTwice(t, dir)
			if after := filesIn(t, dir); strings.Count(files, "part-") <= 2 || !regexp.MustCompile(`^(_\S+ )+day=0/part\S+ day=1/part\S+$`).MatchString(after) {
				t.Errorf("%s\nbecame %s", files, after)
			}
			if read() != before {
				t.Error("the rows have changed")
			}
		})
	}
}

func TestCompactText(t *testing.T) {
	big := strings.Repeat("big\n", 30)
	for name, c := range map[string]struct {
		files, flags []string // names and contents by turns
		want, first  string
		says         string
	}{
		"around a big file": {
			files: []string{"p-1", "a", "p-10", "", "p-11.gz", "b\r\n", "p-12", big, "p-2", "c\n", "p-3", "d\n"}, flags: []string{"--file-size", "100B"},
			want: "p-1.M p-12 p-2.M", first: "a\nb\r\n",
		},
		"headers": {
			files: []string{"a.csv", "", "b.csv", "\ufeffx,y\r\n1,2", "c.csv", "x,y", "d.csv", "x,y\n3,4\n", "e.csv", "y,x\n5,6\n", "f.csv", "x,y\n7,8\n"},
			want:  "a.M.csv e.csv f.csv", first: "\ufeffx,y\r\n1,2\n3,4\n",
		},
		"no header, and the same first row":       {files: []string{"a.csv", "x,1\n", "b.csv", "x,1\n"}, want: "a.csv b.csv", says: "--no-header"},
		"no header, as said":                      {files: []string{"a.csv", "x,1\n", "b.csv", "x,1\n"}, flags: []string{"--no-header"}, want: "a.M.csv", first: "x,1\nx,1\n"},
		"only text":                               {files: []string{"a.csv", "ann,rome\nbo,oslo\n", "b.csv", "ann,rome\ncy,bern\n"}, want: "a.csv b.csv", says: "--header or --no-header"},
		"only text, with a header as said":        {files: []string{"a.csv", "who,2026\nbo,oslo\n", "b.csv", "who,2026\ncy,bern\n"}, flags: []string{"--header"}, want: "a.M.csv", first: "who,2026\nbo,oslo\ncy,bern\n"},
		"no header, and a number that is missing": {files: []string{"a.csv", "x,N/A,\ny,1,2\n", "b.csv", "x,N/A,\nz,3,4\n"}, want: "a.csv b.csv", says: "--no-header"},
		"only a first row":                        {files: []string{"a.csv", "ann,rome\n", "b.csv", "ann,rome\n"}, want: "a.csv b.csv", says: "--no-header"},
		"a format that is given":                  {files: []string{"a", "x\n1\n", "b", "x\n2\n"}, flags: []string{"--format", "csv"}, want: "a.M", first: "x\n1\n2\n"},
		"documents":                               {files: []string{"a.json", "[{}]", "b.json", "{\n}"}, want: "a.json b.json", says: "JSON document"},
		"unknown formats":                         {files: []string{"a.xml", "<a/>", "b.xml", "<b/>", "c", "ORC\x00", "d", "ORC\x00"}, want: "a.xml b.xml c d", says: "alone: 4"},
		"an earlier merge":                        {files: []string{"a.merged-1234.log", "1\n", "b.log", "2\n", "c.jsonl", "{}"}, want: "a.M.log c.jsonl", first: "1\n2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "a[b]")
			for i := 0; i < len(c.files); i += 2 {
				writeFile(t, filepath.Join(dir, c.files[i]), c.files[i+1])
			}
			if said := compactTwice(t, append(c.flags, dir)...); !strings.Contains(said, c.says) || filesIn(t, dir) != c.want {
				t.Errorf("left %s, want %s: %s", filesIn(t, dir), c.want, said)
			}
			entries, err := os.ReadDir(dir)
			check(t, err)
			if got, _ := os.ReadFile(filepath.Join(dir, entries[0].Name())); c.first != "" && string(got) != c.first {
				t.Errorf("got %q, want %q", got, c.first)
			}
		})
	}
}

func TestCompactKnowsBinaryFilesByTheirContents(t *testing.T) {
	dir, source := t.TempDir(), filepath.Join(t.TempDir(), "in.csv")
	writeFile(t, source, "n\n1\n")
	for i, kind := range []string{"int", "int", "string", "string"} {
		runJob(t, `{from: {path: %q, columns: {n: %s}}, to: {path: "%s/%d_0", format: parquet, single_file: true}}`, source, kind, dir, i)
	}
	if compactTwice(t, dir); filesIn(t, dir) != "0_0.M 2_0.M" {
		t.Error(filesIn(t, dir))
	}
	if shown, _ := succeed(t, "peek", dir+"/0*"); shown != "n\n1\n1\n\nformat: parquet\ncolumns:\n  n: int\n" {
		t.Error(shown)
	}
}

func TestCompactRefusesWhatItWouldBreak(t *testing.T) {
	for want, files := range map[string][]string{
		"_delta_log": {"_delta_log/0.json", "{}", "a.csv", "x\n1\n"},
		"quote":      {"a.csv", "x\n\"1\n"},
	} {
		dir := t.TempDir()
		for files = append(files, "b.csv", "x\n2\n"); len(files) > 0; files = files[2:] {
			writeFile(t, filepath.Join(dir, files[0]), files[1])
		}
		before := filesIn(t, dir)
		if code, _, stderr := invoke(t, "compact", dir); code != 1 || !strings.Contains(stderr, want) || filesIn(t, dir) != before {
			t.Errorf("%s: exit code %d, %s; left %s", want, code, stderr, filesIn(t, dir))
		}
	}
	if code, _, stderr := invoke(t, "compact", filepath.Join(t.TempDir(), "none")); code != 5 {
		t.Error(code, stderr)
	}
}
