package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// withoutHadoop moves to a new folder, where bare paths are local.
func withoutHadoop(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
}

func TestTeraCheckValues(t *testing.T) {
	withoutHadoop(t)
	const checksum = 0x1f9ffe645ec
	for _, parts := range []string{"7", "1"} {
		_, log := succeed(t, "teragen", "-D", "mapreduce.job.maps="+parts, "1k", "rows", "--mode", "replace")
		succeed(t, "terasort", "-Dmapreduce.job.reduces=3", "rows", "sorted", "--mode", "replace", "--split-size", "7777")
		succeed(t, "teravalidate", "sorted", "report", "--mode", "replace", "--split-size", "3333")
		for dir, want := range map[string]string{
			"rows":   "58bc059727593984c8b04682ac359c4db035a6225097e824afb660f275566e0c",
			"sorted": "29f4ddc39cf4122053e56991184333800d08e15d471c81c9f370105e94144cdf",
		} {
			if got := fmt.Sprintf("%x", sha256.Sum256([]byte(joinedParts(t, dir)))); got != want {
				t.Errorf("%s from %s parts: %s", dir, parts, got)
			}
		}
		if report := joinedParts(t, "report"); report != fmt.Sprintf("checksum\t%x\n", checksum) || !strings.Contains(log, fmt.Sprint("CHECKSUM=", checksum)) {
			t.Errorf("report %q, log %q", report, log)
		}
	}
	want := "_SUCCESS 0\n_partition.lst 22\npart-r-00000 33300\npart-r-00001 33400\npart-r-00002 33300\n"
	if sizes, _ := succeed(t, "fs", "-stat", "%n %b", "sorted/*"); sizes != want {
		t.Errorf("got\n%s", sizes)
	}
}

// The first rows, from which the cuts are taken, are the least of all here, so
// the cuts lie far from where a fair sample puts the buckets.
func TestTeraSortKeepsToCutsThatAreUneven(t *testing.T) {
	withoutHadoop(t)
	succeed(t, "teragen", "200k", "rows")
	succeed(t, "terasort", "-Dmapreduce.job.reduces=1", "rows", "once")
	succeed(t, "terasort", "-Dmapreduce.job.reduces=4", "once", "twice")
	if joinedParts(t, "once") != joinedParts(t, "twice") {
		t.Error("the order changed")
	}
	if sizes, _ := succeed(t, "fs", "-stat", "%b", "twice/part*"); sizes != "2500000\n2500000\n2500000\n12500000\n" {
		t.Errorf("got\n%s", sizes)
	}
}

func TestTeraValidateFindsEveryFall(t *testing.T) {
	withoutHadoop(t)
	rows := func(keys string) (text string) {
		for _, key := range keys {
			text += strings.Repeat(string(key), 100)
		}
		return text
	}
	key := func(hex string) string { return strings.Join(slices.Repeat([]string{hex}, 10), " ") }
	writeFile(t, "in/a", rows("1332"))
	writeFile(t, "in/b", "")
	writeFile(t, "in/c", rows("14"))
	want := "error\tmisorder in a between " + key("33") + " and " + key("32") + "\n" +
		"error\tbad key partitioning:\n  file a:end key " + key("32") + "\n  file c:begin key " + key("31") + "\n"
	for _, size := range []string{"1MB", "150", "300"} {
		code, _, stderr := invoke(t, "teravalidate", "in", "report", "--mode=replace", "--split-size", size)
		if _, errors, _ := strings.Cut(joinedParts(t, "report"), "\n"); code != 6 || errors != want {
			t.Errorf("splits of %s: exit code %d: %s%s", size, code, stderr, errors)
		}
	}
}

func TestTeraRefusals(t *testing.T) {
	withoutHadoop(t)
	writeFile(t, "short", "no row")
	writeFile(t, "one", strings.Repeat("x", 100))
	for args, want := range map[string]string{
		"teragen 1x out":                             "not a number of rows",
		"teragen 99999999t out":                      "not a number of rows",
		"teragen -Dmapreduce.job.maps=0 1 out":       "must be from 1",
		"terasort short out":                         "not plain rows",
		"terasort -Dmapreduce.job.reduces=2 one out": "ask for fewer",
		"terasort one":                               "write terasort IN OUT",
	} {
		code, _, stderr := invoke(t, strings.Fields(args)...)
		if _, err := os.Stat("out"); code == 0 || !strings.Contains(stderr, want) || err == nil {
			t.Errorf("%s: exit code %d: %s", args, code, stderr)
		}
	}
}
