package integration

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/rddbatch/rddbatch/integration/testbed"
)

// countRanges runs rddbatch through a proxy, and returns its output and how often it
// asked for each range of each object.
func countRanges(t *testing.T, server *testbed.MinIO, args ...string) (output string, asked map[string]int) {
	var mu sync.Mutex
	asked = map[string]int{}
	forward := httputil.NewSingleHostReverseProxy(server.Client.EndpointURL())
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if bytes := r.Header.Get("Range"); bytes != "" {
			mu.Lock()
			asked[r.URL.Path+" "+bytes]++
			mu.Unlock()
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	return rddbatch(t, append(server.Env(), "AWS_ENDPOINT_URL_S3="+proxy.URL), args...), asked
}

func TestS3TasksDoNotFetchWhatThePlannerHas(t *testing.T) {
	server := testbed.S3(t)
	bucket := "s3://" + server.Bucket(t)
	const rows = 400_000
	var table strings.Builder
	table.WriteString("n,square\n")
	for n := range rows {
		fmt.Fprintf(&table, "%d,%d\n", n, n*n)
	}
	rddbatch(t, server.Env(), "fs", "-put", scratchFile(t, table.String()), bucket+"/table.csv")
	job := scratchFile(t, fmt.Sprintf(`
from: {path: %s/table.csv, columns: {n: int}}
steps: [{aggregate: {total: sum(n)}}]
to: {path: "-", format: tsv, header: false}`, bucket))

	output, asked := countRanges(t, server, "run", "--split-size", "1MB", job)
	if want := fmt.Sprintln(rows * (rows - 1) / 2); output != want {
		t.Errorf("got %q, want %q", output, want)
	}
	// Other ranges may be asked for again, if the machine stalls.
	if head := "/" + filepath.Base(bucket) + "/table.csv bytes=0-81919"; asked[head] != 1 || len(asked) < 5 {
		t.Errorf("the requests were %v", asked)
	}
}

func TestStreamingReadsEachSplitFromS3(t *testing.T) {
	server := testbed.S3(t)
	text, bucket := prose(3, 3<<20), server.Bucket(t)
	rddbatch(t, server.Env(), "fs", "-put", scratchFile(t, text), "s3://"+bucket+"/text")
	rddbatch(t, server.Env(), "streaming", "-D", "mapreduce.job.maps=9", "-D", "stream.reduce.output=keyonlytext", "-D", "stream.reduce.input=keyonlytext",
		"-input", "s3://"+bucket+"/text", "-output", "s3://"+bucket+"/sorted", "-mapper", "cat", "-reducer", "cat")
	if partsOnS3(t, server, bucket, "sorted") != inByteOrder(text) {
		t.Error("the lines differ")
	}
}

// The proxy holds the check for a publisher back until the job has been sent its data, and replaces that meanwhile.
func TestAJobReadsFromS3WhileItChecksTheListing(t *testing.T) {
	server := testbed.S3(t)
	bucket := "s3://" + server.Bucket(t)
	rddbatch(t, server.Env(), "fs", "-mkdir", bucket+"/in")
	rddbatch(t, server.Env(), "fs", "-put", scratchFile(t, "n\n1\n"), bucket+"/in/part-0.csv")
	read, noteRead := context.WithCancel(t.Context())
	defer noteRead()
	replace := sync.OnceFunc(func() {
		if !comesTrue(func() bool { return read.Err() != nil }) {
			t.Error("the job waits for the check")
		}
		for key, text := range map[string]string{"in/part-0.csv": "m\n2\n", "in/part-1.csv": "m\n4\n"} {
			if _, err := server.Client.PutObject(t.Context(), filepath.Base(bucket), key, strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{}); err != nil {
				t.Error(err)
			}
		}
	})
	forward := httputil.NewSingleHostReverseProxy(server.Client.EndpointURL())
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			defer noteRead()
		} else if r.URL.Query().Get("prefix") == "_rddbatch-in/" {
			replace()
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	job := scratchFile(t, fmt.Sprintf(`
from: {path: %s/in, columns: {m: int}}
steps: [{aggregate: {total: sum(m)}}]
to: {path: "-", format: tsv, header: false}`, bucket))
	if output := rddbatch(t, append(server.Env(), "AWS_ENDPOINT_URL_S3="+proxy.URL), "run", job); output != "6\n" {
		t.Errorf("the sum is %q, and not that of the second listing", output)
	}
}
