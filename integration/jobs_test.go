package integration

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/integration/testbed"
)

// prose returns about size bytes of lines with many different words.
func prose(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	words := rand.NewZipf(random, 1.05, 1, 1<<22)
	var text strings.Builder
	for text.Len() < size {
		for range random.IntN(20) {
			fmt.Fprintf(&text, "w%x ", words.Uint64()*2654435761)
		}
		text.WriteString("end\n")
	}
	return text.String()
}

func inByteOrder(text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	slices.Sort(lines)
	return strings.Join(lines, "\n") + "\n"
}

func countedWords(text string) string {
	counts := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	var lines strings.Builder
	for word, n := range counts {
		fmt.Fprintf(&lines, "%s\t%d\n", word, n)
	}
	return inByteOrder(lines.String())
}

func scratchFile(t *testing.T, contents string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(name, []byte(contents), 0o644); err != nil {
		t.Fatal(err)
	}
	return name
}

// putInSmallBlocks has real Hadoop store text in blocks of 1 MB.
func putInSmallBlocks(t *testing.T, cluster *testbed.Cluster, text string) (path string) {
	t.Helper()
	path = cluster.Dir(t) + "/text"
	cluster.Hadoop(t, "fs", "-D", "dfs.blocksize=1m", "-put", scratchFile(t, text), path)
	return path
}

// partsOnHDFS has real Hadoop read an output.
func partsOnHDFS(t *testing.T, cluster *testbed.Cluster, dir string) string {
	t.Helper()
	return cluster.Hadoop(t, "fs", "-cat", dir+"/_SUCCESS", dir+"/part-*")
}

// partsOnS3 reads an output with no code of ours.
func partsOnS3(t *testing.T, server *testbed.MinIO, bucket, dir string) string {
	t.Helper()
	if _, err := server.Client.StatObject(t.Context(), bucket, dir+"/_SUCCESS", minio.StatObjectOptions{}); err != nil {
		t.Fatal(err)
	}
	var joined strings.Builder
	for info := range server.Client.ListObjectsIter(t.Context(), bucket, minio.ListObjectsOptions{Prefix: dir + "/part-"}) {
		object, err := server.Client.GetObject(t.Context(), bucket, info.Key, minio.GetObjectOptions{})
		if err == nil {
			_, err = io.Copy(&joined, object)
		}
		if err != nil {
			t.Fatal(err, info.Err)
		}
	}
	return joined.String()
}

func TestWordCountFromHDFSToS3(t *testing.T) {
	cluster, server := testbed.HDFS(t), testbed.S3(t)
	text, bucket := prose(1, 30<<20), server.Bucket(t)
	in := putInSmallBlocks(t, cluster, text)
	rddbatch(t, append(cluster.Env(), server.Env()...), "wordcount", "hdfs://"+in, "s3://"+bucket+"/counts")
	if inByteOrder(partsOnS3(t, server, bucket, "counts")) != countedWords(text) {
		t.Error("the counts are wrong")
	}
}

func TestSortFromManyOddlyNamedObjectsToHDFS(t *testing.T) {
	cluster, server := testbed.HDFS(t), testbed.S3(t)
	bucket, out := server.Bucket(t), cluster.Dir(t)+"/sorted"
	texts := make([]string, 2500)
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for i := range texts {
		texts[i] = prose(uint64(i), 3000)
		uploads.Go(func() error {
			name := fmt.Sprintf("in put/a+b %d%%20 100%%", i)
			_, err := server.Client.PutObject(t.Context(), bucket, name, strings.NewReader(texts[i]), int64(len(texts[i])), minio.PutObjectOptions{})
			return err
		})
	}
	if err := uploads.Wait(); err != nil {
		t.Fatal(err)
	}
	rddbatch(t, append(cluster.Env(), server.Env()...), "sort", "s3://"+bucket+"/in put", cluster.URL(out))
	if partsOnHDFS(t, cluster, out) != inByteOrder(strings.Join(texts, "")) {
		t.Error("the lines are wrong")
	}
}

// A frozen DataNode holds the job in mid-read or mid-write, and dies there.
func TestJobsOutliveADataNode(t *testing.T) {
	cluster, server := testbed.OwnHDFS(t), testbed.S3(t)
	text, bucket, env := prose(2, 30<<20), server.Bucket(t), append(cluster.Env(), server.Env()...)
	in, out := putInSmallBlocks(t, cluster, text), cluster.Dir(t)+"/sorted"
	awaitReplicas(t, cluster.Store(t, nil), in, 2)
	if _, err := server.Client.PutObject(t.Context(), bucket, "text", strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{}); err != nil {
		t.Fatal(err)
	}
	withDyingNode := func(t *testing.T, node *testbed.Server, args ...string) {
		var stderr bytes.Buffer
		job := command(t, env, args...)
		job.Stderr = &stderr
		node.Freeze(t)
		if err := job.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Second)
		node.Kill(t)
		if err := job.Wait(); err != nil {
			t.Fatalf("%v: %s", err, &stderr)
		}
	}
	t.Run("read", func(t *testing.T) {
		withDyingNode(t, cluster.DataNodes[0], "wordcount", cluster.URL(in), "s3://"+bucket+"/counts")
		if inByteOrder(partsOnS3(t, server, bucket, "counts")) != countedWords(text) {
			t.Error("the counts are wrong")
		}
	})
	t.Run("write", func(t *testing.T) {
		withDyingNode(t, cluster.DataNodes[1], "sort", "s3://"+bucket+"/text", cluster.URL(out), "--split-size", "2MB")
	})
	if partsOnHDFS(t, cluster, out) != inByteOrder(text) {
		t.Error("the lines are wrong")
	}
}

func TestSplitsShowTheHostsThatFsckDoes(t *testing.T) {
	cluster := testbed.OwnHDFS(t)
	in := putInSmallBlocks(t, cluster, prose(3, 11<<19))
	awaitReplicas(t, cluster.Store(t, nil), in, 2)
	fsck := cluster.Hadoop(t, "fsck", in, "-files", "-blocks", "-racks")
	blocks := regexp.MustCompile(`(?m)^\d+\. BP-.*\[(.*)\]`).FindAllStringSubmatch(fsck, -1)
	lines := strings.Split(strings.TrimSpace(rddbatch(t, cluster.Env(), "splits", cluster.URL(in), "--split-size", "1MB")), "\n")[1:]
	if len(lines) != 6 || len(blocks) != 6 {
		t.Fatalf("want 6 blocks, got:\n%s\n%s", strings.Join(lines, "\n"), fsck)
	}
	// fsck names a replica by rack and address, and each host has its own rack.
	hostOn := map[string]string{}
	for _, node := range regexp.MustCompile(`Hostname: (\S+)\s+Rack: (\S+)`).FindAllStringSubmatch(cluster.Hadoop(t, "dfsadmin", "-report"), -1) {
		hostOn[node[2]] = node[1]
	}
	for i, line := range lines {
		var want []string
		for replica := range strings.SplitSeq(blocks[i][1], ", ") {
			want = append(want, hostOn[filepath.Dir(replica)])
		}
		got := strings.Split(strings.Split(line, "\t")[3], ",")
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("split %d is on %v, but fsck says %v", i, got, want)
		}
	}
}
