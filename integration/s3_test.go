package integration

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/integration/faultproxy"
	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/s3"
	"github.com/rddbatch/rddbatch/source/storetest"
)

// A proxiedBucket is a new bucket, whose store reaches MinIO through a proxy.
type proxiedBucket struct {
	*testing.T
	name   string
	store  *s3.Store
	proxy  *faultproxy.Proxy
	client *minio.Client // goes straight to the server
}

func newProxiedBucket(t *testing.T, idleTimeout string) proxiedBucket {
	server := testbed.S3(t)
	testbed.Setenv(t, server.Env()...)
	b := proxiedBucket{T: t, name: server.Bucket(t), client: server.Client}
	b.proxy = faultproxy.Start(t, server.Client.EndpointURL().Host, 1)
	b.store = b.open(b.name, map[string]string{"fs.s3a.endpoint": "http://" + b.proxy.Addr(), "fs.s3a.connection.timeout": idleTimeout})
	return b
}

func (b proxiedBucket) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b proxiedBucket) open(bucket string, properties map[string]string) *s3.Store {
	store, err := s3.New(bucket, properties)
	b.must(err)
	b.Cleanup(func() { store.Close() })
	return store
}

// write stores size random bytes.
func (b proxiedBucket) write(path string, size int) (source.File, []byte) {
	b.Helper()
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	w, err := b.store.Create(b.Context(), path)
	b.must(err)
	_, err = w.Write(data)
	b.must(errors.Join(err, w.Close()))
	file, err := b.store.Stat(b.Context(), path)
	b.must(err)
	return file, data
}

func (b proxiedBucket) expectStored(key string, want []byte) {
	b.Helper()
	object, err := b.client.GetObject(b.Context(), b.name, key, minio.GetObjectOptions{})
	b.must(err)
	b.expectBytes(object, want)
}

func (b proxiedBucket) expectBytes(r io.ReadCloser, want []byte) {
	b.Helper()
	defer r.Close()
	if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, want) {
		b.Errorf("got %d bytes and %v, want another %d", len(got), err, len(want))
	}
}

func (b proxiedBucket) expectFaults(atLeast int) {
	b.Helper()
	if struck := b.proxy.Struck(); struck < atLeast {
		b.Errorf("%d faults struck, want at least %d", struck, atLeast)
	}
}

func TestS3Contract(t *testing.T) {
	b := newProxiedBucket(t, "")
	storetest.Run(t, b.store, "/")
	for upload := range b.client.ListIncompleteUploads(t.Context(), b.name, "", true) {
		if upload.Err != nil || isOpen(t.Context(), b.client, b.name, upload) {
			t.Errorf("an upload was left open: %+v", upload)
		}
	}
}

func TestS3SmallRequestsAreRepeated(t *testing.T) {
	b := newProxiedBucket(t, "")
	for _, request := range []string{"PUT /", "HEAD /", "list-type=2", "<Delete>"} {
		b.proxy.Inject(faultproxy.Faults{LoseReply: 1, After: request, Limit: 2})
		_, data := b.write("/d/f", 100)
		b.expectStored("d/f", data)
		b.must(b.store.RemoveAll(t.Context(), "/d"))
		if _, err := b.store.Stat(t.Context(), "/d"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("losing replies to %s: after RemoveAll, got %v", request, err)
		}
		b.expectFaults(2)
	}
}

func TestS3ManyOddNames(t *testing.T) {
	b := newProxiedBucket(t, "")
	var want []string
	var group errgroup.Group
	group.SetLimit(16)
	for i := range 2500 {
		key := fmt.Sprintf("a+b %%20/%04d + 100%% %%2B", i)
		want = append(want, "/"+key)
		group.Go(func() error {
			_, err := b.client.PutObject(t.Context(), b.name, key, strings.NewReader(key), int64(len(key)), minio.PutObjectOptions{DisableContentSha256: true})
			return err
		})
	}
	b.must(group.Wait())

	b.proxy.Inject(faultproxy.Faults{Drop: 1, Within: 500_000, Limit: 3})
	files, err := b.store.List(t.Context(), "/a+b %20")
	b.must(err)
	b.expectFaults(1)
	if !slices.EqualFunc(files, want, func(f source.File, path string) bool { return f.Path == path }) {
		t.Fatalf("the %d names listed are not the %d written", len(files), len(want))
	}
	for i := 0; i < len(files); i += 100 {
		r, err := b.store.Open(t.Context(), files[i], 0, files[i].Size)
		b.must(err)
		b.expectBytes(r, []byte(want[i][1:]))
	}
	b.must(b.store.RemoveAll(t.Context(), "/a+b %20"))
	if left, err := b.store.List(t.Context(), "/"); err != nil || len(left) > 0 {
		t.Errorf("after RemoveAll: got %v, %v", left, err)
	}
}

func TestS3ReadsResume(t *testing.T) {
	for name, faults := range map[string]faultproxy.Faults{
		"drops":  {Drop: 1, Within: 1 << 20},
		"stalls": {Stall: 1, Within: 1 << 20, Limit: 2, Delay: time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			b := newProxiedBucket(t, "1s")
			file, data := b.write("/f", 4<<20)
			b.proxy.Inject(faults)
			r, err := b.store.Open(t.Context(), file, 12345, 3<<20)
			b.must(err)
			b.expectBytes(r, data[12345:][:3<<20])
			b.expectFaults(2)
		})
	}
}

func TestS3ReplacedDuringARead(t *testing.T) {
	b := newProxiedBucket(t, "")
	file, old := b.write("/f", 4<<20)
	b.proxy.Inject(faultproxy.Faults{Drop: 1, Within: 1 << 20})
	r, err := b.store.Open(t.Context(), file, 0, file.Size)
	b.must(err)
	defer r.Close()
	b.proxy.Inject(faultproxy.Faults{})
	b.write("/f", 4<<20+1)
	if got, err := io.ReadAll(r); !errors.Is(err, source.ErrChanged) || !bytes.HasPrefix(old, got) {
		t.Errorf("got %d bytes and %v, want some old bytes and ErrChanged", len(got), err)
	}
}

func TestS3WritesSurvive(t *testing.T) {
	for name, faults := range map[string]faultproxy.Faults{
		"drops":        {Drop: 1, Within: 4 << 20, Limit: 3},
		"stalls":       {Stall: 1, Within: 4 << 20, Limit: 1},
		"lost replies": {LoseReply: 1, Within: 4 << 20, Limit: 3},
	} {
		t.Run(name, func(t *testing.T) {
			b := newProxiedBucket(t, "3s")
			b.proxy.Inject(faults)
			_, data := b.write("/f", 16<<20)
			b.expectStored("f", data)
			b.expectFaults(1)
		})
	}
}

// Completing an upload a second time is an error, which must not fail the write.
func TestS3ReplyToCompletionIsLost(t *testing.T) {
	b := newProxiedBucket(t, "")
	b.proxy.Inject(faultproxy.Faults{LoseReply: 1, After: "<CompleteMultipartUpload", Limit: 1})
	_, data := b.write("/f", 6<<20)
	b.expectStored("f", data)
	b.expectFaults(1)
}

func TestS3CancelWhileStalled(t *testing.T) {
	b := newProxiedBucket(t, "1h")
	b.proxy.Inject(faultproxy.Faults{Stall: 1})
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := b.store.List(ctx, "/"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestS3WrongSettings(t *testing.T) {
	b := newProxiedBucket(t, "")
	for want, test := range map[string]struct {
		store *s3.Store
		kind  error
	}{
		`has no bucket "no-such-bucket"`: {b.open("no-such-bucket", nil), fs.ErrNotExist},
		"rejects the credentials from fs.s3a.access.key": {
			b.open(b.name, map[string]string{"fs.s3a.access.key": "nobody", "fs.s3a.secret.key": "hunter2"}), fs.ErrPermission,
		},
		"access denied": {
			b.open(b.name, map[string]string{"fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"}), fs.ErrPermission,
		},
	} {
		_, err := test.store.Stat(t.Context(), "/f")
		if !errors.Is(err, test.kind) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
