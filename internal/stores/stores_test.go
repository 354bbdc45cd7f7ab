package stores

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for url, want := range map[string]string{
		"/a//b/../c/":                  "{file  /a/c /}",
		"file:/a%20b":                  "{file  /a%20b /}",
		"file:///a/?#":                 "{file  /a/?# /}",
		"file://localhost/a":           "{file localhost /a /}",
		"hdfs:///logs/*":               "{hdfs  /logs/* /}",
		"HDFS://name:8020/me@home":     "{hdfs name:8020 /me@home /}",
		"hdfs://[::1]:8020/a@b":        "{hdfs [::1]:8020 /a@b /}",
		"s3a://bucket":                 "{s3 bucket / /}",
		"s3n://bucket/a+b/{c,d}":       "{s3 bucket /a+b/{c,d} /}",
		"":                             "the path is empty",
		"./~/a":                        "/~/a ",
		"file://tmp/a":                 "write file:///tmp/a",
		"s3:/bucket/a":                 "the bucket is missing",
		"gs://bucket/a?token=hunter2":  "gs:// is not supported",
		"s3://key:hunter2@bucket/a":    "must not hold",
		"s3a://key:hunter2/x@bucket/a": "must not hold",
		"s3://key:/hunter2@bucket":     "must not hold",
		"s3://key:12/hunter2@bucket":   "s3://BUCKET/PATH",
	} {
		place, err := parse(url)
		got := fmt.Sprint(place)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %q, want %q", url, got, want)
		}
	}
}

func TestRelativePaths(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	dir := root + "/run [1]"
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	r := New()
	for url, want := range map[string][2]string{
		"in/*":    {dir + "/in/*", dir},
		".":       {dir, dir},
		"12:30/a": {dir + "/12:30/a", dir},
		"../..x":  {root + "/..x", root},
	} {
		if _, name, err := r.Resolve(t.Context(), url); err != nil || name != want[0] || r.Base(url) != want[1] {
			t.Errorf("%s: got %s below %s, %v; want %s", url, name, r.Base(url), err, want)
		}
	}
}

func TestOneStorePerBucket(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	r := New(map[string]string{"fs.s3a.endpoint": "s3.test", "fs.s3a.access.key": "k", "fs.s3a.secret.key": "s"})
	defer r.Close()
	first, _, err := r.Resolve(t.Context(), "s3://one/a")
	same, _, _ := r.Resolve(t.Context(), "s3a://one/b")
	other, _, _ := r.Resolve(t.Context(), "s3://two/a")
	if err != nil || first != same || other.URL("/a") != "s3://two/a" {
		t.Errorf("got %p, %p, %p, %v", first, same, other, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a/../../b", "s3://b/k", "hdfs://h:1//x/", "file:/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, url string) {
		place, err := parse(url)
		if err == nil && (!path.IsAbs(place.path) || path.Clean(place.path) != place.path ||
			!strings.HasPrefix(place.path, place.base) || strings.ContainsAny(place.authority, "@/")) {
			t.Errorf("%q: got %+v", url, place)
		}
	})
}
