package integration

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/stores"
	"github.com/rddbatch/rddbatch/sink/sinktest"
	"github.com/rddbatch/rddbatch/source"
)

// publishPlace returns where to publish on one kind of store, and points this
// process and its children at the servers.
func publishPlace(t *testing.T, kind string) sinktest.Place {
	resolver := stores.New()
	t.Cleanup(func() { resolver.Close() })
	place := sinktest.Place{Resolver: resolver, Root: (*testing.T).TempDir}
	switch kind {
	case "hdfs":
		cluster := testbed.HDFS(t)
		testbed.Setenv(t, cluster.Env()...)
		place.Root = func(t *testing.T) string { return cluster.URL(cluster.Dir(t)) }
	case "s3":
		server := testbed.S3(t)
		testbed.Setenv(t, server.Env()...)
		place.Root = func(t *testing.T) string { return "s3://" + server.Bucket(t) + "/root" }
		place.OpenUploads = func(t *testing.T, url string) (keys []string) {
			bucket, prefix, _ := strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
			for upload := range server.Client.ListIncompleteUploads(t.Context(), bucket, "", true) {
				noError(t, upload.Err)
				if strings.HasPrefix(upload.Key, prefix+"/") && isOpen(t.Context(), server.Client, bucket, upload) {
					keys = append(keys, upload.Key)
				}
			}
			return keys
		}
	}
	return place
}

// isOpen is needed because MinIO lists a bucket's uploads from a cache.
func isOpen(ctx context.Context, client *minio.Client, bucket string, upload minio.ObjectMultipartInfo) bool {
	_, err := minio.Core{Client: client}.ListObjectParts(ctx, bucket, upload.Key, upload.UploadID, 0, 1)
	return minio.ToErrorResponse(err).Code != "NoSuchUpload"
}

// The unit tests try every fault on local disk and on a model of S3. On real
// servers that takes long, so it is done only on request.
func TestPublishWithAFaultAtEachOperation(t *testing.T) {
	for _, kind := range []string{"hdfs", "s3"} {
		t.Run(kind, func(t *testing.T) {
			place := publishPlace(t, kind)
			if os.Getenv("RDDBATCH_TEST_EVERY_FAULT") == "" {
				place.Sample = 7
			}
			sinktest.Run(t, place)
		})
	}
}

func TestPublishCopiesALargeObjectInParts(t *testing.T) {
	s := newPublishSite(t, "s3")
	store, chunk := s.store.(source.Uploader), seededBytes(1, 1<<20+1)
	w, err := store.Create(t.Context(), s.dir+"/large")
	noError(t, err)
	for range 513 {
		_, err := w.Write(chunk)
		noError(t, err)
	}
	noError(t, w.Close())
	noError(t, store.Copy(t.Context(), s.dir+"/large", s.dir+"/copy"))
	copied, err := store.Stat(t.Context(), s.dir+"/copy")
	noError(t, err)
	if tail := s.readFile(copied, 510*int64(len(chunk))); tail != strings.Repeat(string(chunk), 3) || !strings.HasSuffix(copied.Version, "-2") {
		t.Errorf("the copy, of %d bytes and version %s, is wrong", copied.Size, copied.Version)
	}
}

// A publishSite is an empty folder for the command to publish in.
type publishSite struct {
	*testing.T
	kind  string
	place sinktest.Place
	root  string
	store source.Store
	dir   string
}

func newPublishSite(t *testing.T, kind string) publishSite {
	place := publishPlace(t, kind)
	root := place.Root(t)
	store, dir, err := place.Resolver.Resolve(t.Context(), root)
	noError(t, err)
	return publishSite{t, kind, place, root, store, dir}
}

func onEachPublishSite(t *testing.T, test func(s publishSite)) {
	for _, kind := range []string{"local", "hdfs", "s3"} {
		t.Run(kind, func(t *testing.T) { test(newPublishSite(t, kind)) })
	}
}

func (s publishSite) url(name string) string { return s.root + "/" + name }

func (s publishSite) list(name string) []source.File {
	children, err := s.store.List(s.Context(), path.Join(s.dir, name))
	if !errors.Is(err, fs.ErrNotExist) {
		noError(s.T, err)
	}
	return children
}

func (s publishSite) readFile(file source.File, offset int64) string {
	r, err := s.store.Open(s.Context(), file, offset, file.Size)
	noError(s.T, err)
	defer r.Close()
	data, err := io.ReadAll(r)
	noError(s.T, err)
	return string(data)
}

// rows returns the parts of an output, joined, and whether it has a marker.
func (s publishSite) rows(name string) (rows string, marked bool) {
	var joined strings.Builder
	for _, file := range s.list(name) {
		if base := path.Base(file.Path); strings.HasPrefix(base, "part-") {
			joined.WriteString(s.readFile(file, 0))
		} else if base == "_SUCCESS" {
			marked = true
		}
	}
	return joined.String(), marked
}

// expectRows checks an output, and that no run has left anything beside it.
func (s publishSite) expectRows(name, want string) {
	s.Helper()
	if rows, marked := s.rows(name); !marked || inByteOrder(rows) != inByteOrder(want) {
		s.Fatalf("%s has %d bytes of rows, want %d; marked: %t", name, len(rows), len(want), marked)
	}
	for _, file := range append(s.list(""), s.list(path.Dir(name))...) {
		// MinIO may list a folder with no object in it after a request was cut short.
		if strings.HasPrefix(path.Base(file.Path), "_rddbatch") && (s.kind != "s3" || s.hasFiles(file.Path)) {
			s.Fatalf("%s is left behind, with %v", file.Path, s.list(strings.TrimPrefix(file.Path, s.dir)))
		}
	}
	if s.place.OpenUploads != nil {
		if open := s.place.OpenUploads(s.T, s.root); len(open) > 0 {
			s.Fatalf("uploads are left open: %q", open)
		}
	}
}

func (s publishSite) hasFiles(dir string) bool {
	return slices.ContainsFunc(s.list(strings.TrimPrefix(dir, s.dir)), func(child source.File) bool {
		return !child.IsDir || s.hasFiles(child.Path)
	})
}

func (s publishSite) expectExit(code int, text string, args ...string) {
	s.Helper()
	if got := tryRddbatch(s.T, nil, args...); got.code != code || !strings.Contains(got.stderr, text) {
		s.Fatalf("%q: exit code %d, want %d and %q\n%s", args, got.code, code, text, got.stderr)
	}
}

// sortTo returns the arguments of a job with a part for about each 20 KB.
func sortTo(in, out, mode string) []string {
	return []string{"sort", in, out, "--mode", mode, "--split-size", "20KB", "--quiet"}
}

func TestPublishReruns(t *testing.T) {
	large, small := prose(1, 200_000), prose(2, 1000)
	largeFile, smallFile := scratchFile(t, large), scratchFile(t, small)
	onEachPublishSite(t, func(s publishSite) {
		out := s.url("out")
		s.expectExit(0, "", sortTo(largeFile, out, "fail")...)
		s.expectExit(3, "exists", sortTo(smallFile, out, "fail")...)
		s.expectExit(0, "", sortTo(smallFile, out, "skip_if_done")...)
		s.expectRows("out", large)
		s.expectExit(0, "", sortTo(smallFile, out, "replace")...)
		s.expectRows("out", small)
		for range 2 {
			s.expectExit(0, "", sortTo(largeFile, out, "append")...)
			s.expectRows("out", small+large)
		}

		s.expectExit(0, "", "wordcount", out, out, "--mode", "replace")
		counts := countedWords(small + large)
		s.expectRows("out", counts)
		storeFile(s.T, s.store, s.dir+"/out/part-99999.gz", []byte("not gzip\n"))
		s.expectExit(1, "part-99999.gz", sortTo(out, out, "replace")...)
		s.expectRows("out", counts+"not gzip\n")

		storeFile(s.T, s.store, s.dir+"/out/thesis.doc", nil)
		s.expectExit(3, "thesis.doc", sortTo(smallFile, out, "replace")...)
		s.expectExit(0, "", append(sortTo(scratchFile(s.T, ""), out, "replace"), "--force")...)
		s.expectRows("out", "")
	})
}

func TestPublishKeepsTheAccessOfAnOutputOnHDFS(t *testing.T) {
	s, in := newPublishSite(t, "hdfs"), scratchFile(t, "row\n")
	client, out := libraryClient(t, testbed.HDFS(t)), s.dir+"/out"
	s.expectExit(0, "", sortTo(in, s.url("out"), "fail")...)
	noError(t, errors.Join(client.Chmod(out, 0o750), client.Chown(out, "", "analysts")))
	s.expectExit(0, "", sortTo(in, s.url("out"), "replace")...)
	s.expectExit(0, "", sortTo(in, s.url("out"), "append")...)
	if info, err := client.Stat(out); err != nil || info.Mode().Perm() != 0o750 {
		t.Fatalf("got %v, %v", info, err)
	}
	children, err := client.ReadDir(out)
	noError(t, err)
	for _, child := range children {
		if group := child.(interface{ OwnerGroup() string }).OwnerGroup(); group != "analysts" {
			t.Errorf("%s belongs to the group %s", child.Name(), group)
		}
	}
}
