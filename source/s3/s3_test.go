package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// These tests are for replies that MinIO does not give. Package integration
// runs the contract on a real server.

func serve(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func mockStore(t *testing.T, handler http.HandlerFunc) *Store {
	isolate(t, "AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=hunter2", "AWS_SESSION_TOKEN=hunter2", "AWS_ENDPOINT_URL="+serve(t, handler))
	s, err := New("bucket", nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>No.</Message><Token-0>hunter2</Token-0></Error>", code)
}

func TestFailuresAreExplainedAndFinal(t *testing.T) {
	for _, test := range []struct {
		status     int
		code, want string
		kind       error
	}{
		{http.StatusBadRequest, "ExpiredToken", "have expired; renew them", fs.ErrPermission},
		{http.StatusForbidden, "AccessDenied", "access denied to the credentials from AWS_ACCESS_KEY_ID", fs.ErrPermission},
		{http.StatusServiceUnavailable, "SlowDown", "gave up on http://127.0.0.1", nil},
		{http.StatusBadGateway, "<hunter2", "the server answered 502 Bad Gateway", nil},
	} {
		s := mockStore(t, func(w http.ResponseWriter, _ *http.Request) { refuse(w, test.status, test.code) })
		s.policy.Patience = 0
		_, err := s.Stat(t.Context(), "/f")
		got := fmt.Sprint(err)
		if !strings.HasPrefix(got, "stat s3://bucket/f: ") || !strings.Contains(got, test.want) || strings.Contains(got, "hunter2") ||
			!retry.IsPermanent(err) || test.kind != nil && !errors.Is(err, test.kind) {
			t.Errorf("%s: got %q", test.code, got)
		}
	}
}

func TestFollowsTheBucketsRegion(t *testing.T) {
	s := mockStore(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-3/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
			refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
		}
	})
	if err := s.put(t.Context(), "/f", []byte("x")); err != nil {
		t.Error(err)
	}
}

func TestListing(t *testing.T) {
	for key, want := range map[string]string{"d/f": "/d/f", "d/..": `no path can name the key "d/.."`} {
		s := mockStore(t, func(w http.ResponseWriter, r *http.Request) {
			page := "<IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken>"
			if r.FormValue("continuation-token") == "2" {
				page = "<Contents><Key>d/</Key></Contents><Contents><Key>" + key + "</Key></Contents>"
			}
			fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", page)
		})
		if files, err := s.List(t.Context(), "/d"); len(files) > 1 || !strings.Contains(fmt.Sprint(files, err), want) {
			t.Errorf("an empty page, then a marker and %s: got %v, %v", key, files, err)
		}
	}
}

func TestIgnoredHeadersYieldNoWrongBytes(t *testing.T) {
	s := mockStore(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", `"v2"`)
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		fmt.Fprint(w, "0123456789")
	})
	if _, err := s.Open(t.Context(), source.File{Path: "/f", Size: 10, Version: "v1"}, 0, 5); !errors.Is(err, source.ErrChanged) {
		t.Errorf("If-Match ignored: got %v", err)
	}
	if _, err := s.Open(t.Context(), source.File{Path: "/f", Size: 10, Version: "v2"}, 5, 5); !strings.Contains(fmt.Sprint(err), "byte ranges") {
		t.Errorf("Range ignored: got %v", err)
	}
}

func TestUploadsStayWithinTheirShare(t *testing.T) {
	for _, test := range []struct {
		share, size, most int64
		refused           bool
	}{
		{memory.MinimumShare, 100, firstBufferSize, false},
		{memory.MinimumShare, 26 << 20, minPartSize + 1<<20, false},
		{64 << 20, 41 << 20, 16 << 20, false},
		{64 << 20, 41 << 20, 16 << 20, true},
	} {
		var received, aborts atomic.Int64
		s := mockStore(t, func(w http.ResponseWriter, r *http.Request) {
			n, _ := io.Copy(io.Discard, r.Body)
			switch {
			case r.Method == http.MethodPost:
				fmt.Fprint(w, "<Result><Bucket>bucket</Bucket><UploadId>1</UploadId></Result>")
			case r.Method == http.MethodDelete:
				aborts.Add(1)
				w.WriteHeader(http.StatusNoContent)
			case test.refused && r.FormValue("partNumber") == "2":
				refuse(w, http.StatusInsufficientStorage, "XMinioStorageFull")
			default:
				received.Add(n)
			}
		})
		budget := memory.NewBudget(test.share)
		w := s.newWriter(memory.WithAccount(t.Context(), budget.Open(test.share)), "/f", func() error { return nil })
		_, _ = w.Write(bytes.Repeat([]byte("x"), int(test.size))) // Close repeats any error
		err := w.Close()
		if test.refused && (errorCode(err) != "XMinioStorageFull" || aborts.Load() != 1) || !test.refused && (err != nil || received.Load() != test.size) {
			t.Errorf("%+v: got %v, %d bytes and %d aborts", test, err, received.Load(), aborts.Load())
		}
		if now, peak := budget.Used(); now != 0 || peak > test.most {
			t.Errorf("%+v: %d bytes were used, and %d still are", test, peak, now)
		}
	}
}

// Recovery finds an upload only by what announce has stored.
func TestNoUploadStartsUnannounced(t *testing.T) {
	s := mockStore(t, func(w http.ResponseWriter, r *http.Request) {
		t.Error("the server was sent", r.Method, r.URL)
		refuse(w, http.StatusForbidden, "AccessDenied")
	})
	refusal := errors.New("no room")
	for _, size := range []int{0, 100, 2*minPartSize + 1} {
		budget := memory.NewBudget(memory.MinimumShare)
		w, err := s.Upload(memory.WithAccount(t.Context(), budget.Open(memory.MinimumShare)), "/f", func() error { return refusal })
		if err == nil {
			_, _ = w.Write(make([]byte, size)) // Close repeats any error
			err = w.Close()
		}
		if held, _ := budget.Used(); !errors.Is(err, refusal) || held != 0 {
			t.Errorf("%d bytes: got %v, and %d bytes are still held", size, err, held)
		}
	}
}

func TestPartsHoldFiveTerabytes(t *testing.T) {
	total := 0
	for i := range maxParts {
		total += partSize(i)
	}
	if total < 5e12 || partSize(0) != minPartSize || partSize(maxParts-1) > maxPartSize {
		t.Errorf("parts of %d to %d bytes hold %d", partSize(0), partSize(maxParts-1), total)
	}
}

func TestAPolicyForOnePrefix(t *testing.T) {
	onlyKey := "team/secret"
	s := mockStore(t, func(w http.ResponseWriter, r *http.Request) {
		switch prefix := r.FormValue("prefix"); {
		case r.FormValue("list-type") == "" || !strings.HasPrefix(prefix, "team/"):
			refuse(w, http.StatusForbidden, "AccessDenied")
		case strings.HasPrefix(onlyKey, prefix):
			fmt.Fprintf(w, "<ListBucketResult><Contents><Key>%s</Key></Contents></ListBucketResult>", onlyKey)
		default:
			fmt.Fprint(w, "<ListBucketResult/>")
		}
	})
	for path, want := range map[string]error{
		"/team/none": fs.ErrNotExist, "/team/sec": fs.ErrNotExist, "/team/secret": fs.ErrPermission, "/other/none": fs.ErrPermission,
	} {
		if _, err := s.Stat(t.Context(), path); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
		if _, err := s.ReadFile(t.Context(), path); !errors.Is(err, want) {
			t.Errorf("reading %s: got %v, want %v", path, err, want)
		}
	}
	if err := s.AbortUploads(t.Context(), "/team/out"); err != nil {
		t.Errorf("uploads that may not be listed: %v", err)
	}
}

// A lateContext ends while its request is connecting, and tells only those who ask.
type lateContext struct {
	context.Context
	ended atomic.Bool
}

func (c *lateContext) Err() error {
	if c.ended.Load() {
		return context.Canceled
	}
	return nil
}

func TestARequestIsNotSentOnceItsContextHasEnded(t *testing.T) {
	s := mockStore(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the server got a %s", r.Method) })
	s.policy.Patience = 0
	for _, change := range []func(context.Context, string) error{s.Remove, s.Touch} {
		ctx := new(lateContext)
		ctx.Context = httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GetConn: func(string) { ctx.ended.Store(true) }})
		if err := change(ctx, "/out/_SUCCESS"); err == nil {
			t.Error("the change was reported as made")
		}
	}
}
