package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	checksumHeader = "X-Amz-Checksum-Crc32c"
	tokenHeader    = "X-Amz-Meta-Rddbatch-Upload"

	// abortTimeout bounds the cleaning up after a job has been cancelled.
	abortTimeout = 5 * time.Second
)

// An upload is a multipart upload, with all that another process needs to
// complete it. Nothing shows at Path before that.
type upload struct {
	Path  string `json:"path"`
	ID    string `json:"id"`
	Token string `json:"token"` // in the object's metadata, to recognize it by
	Parts []part `json:"parts"` // numbered from 1
}

type part struct {
	ETag   string `json:"etag"`
	CRC32C string `json:"crc32c"`
}

// putOptions return the options for a new object with the given headers. The
// payload is not hashed for the signature: a CRC guards it at half the cost.
func (s *Store) putOptions(headers map[string]string) minio.PutObjectOptions {
	return minio.PutObjectOptions{UserMetadata: headers, ServerSideEncryption: s.settings.encryption, DisableContentSha256: true}
}

// put writes a whole object in one request.
func (s *Store) put(ctx context.Context, path string, data []byte) error {
	return s.putWith(ctx, path, data, s.putOptions(map[string]string{checksumHeader: checksum(data)}))
}

func (s *Store) putWith(ctx context.Context, path string, data []byte, options minio.PutObjectOptions) error {
	return s.do(ctx, "write", path, func(client *minio.Core) error {
		body := lend(data)
		defer body.revoke()
		_, err := client.PutObject(ctx, s.bucket, keyOf(path), body, int64(len(data)), "", "", options)
		return err
	})
}

func (s *Store) startUpload(ctx context.Context, path string) (upload, error) {
	return s.startUploadWith(ctx, path, map[string]string{"X-Amz-Checksum-Algorithm": "CRC32C"})
}

func (s *Store) startUploadWith(ctx context.Context, path string, headers map[string]string) (upload, error) {
	u := upload{Path: path, Token: rand.Text()}
	headers[tokenHeader] = u.Token
	options := s.putOptions(headers)
	err := s.do(ctx, "create", path, func(client *minio.Core) (err error) {
		u.ID, err = client.NewMultipartUpload(ctx, s.bucket, keyOf(path), options)
		return err
	})
	return u, err
}

func (s *Store) putPart(ctx context.Context, u upload, number int, data []byte) (part, error) {
	p := part{CRC32C: checksum(data)}
	err := s.do(ctx, "write", u.Path, func(client *minio.Core) error {
		body := lend(data)
		defer body.revoke()
		options := minio.PutObjectPartOptions{CustomHeader: http.Header{checksumHeader: {p.CRC32C}}, DisableContentSha256: true}
		stored, err := client.PutObjectPart(ctx, s.bucket, keyOf(u.Path), u.ID, number, body, int64(len(data)), options)
		p.ETag = stored.ETag
		return err
	})
	return p, err
}

// completeUpload makes the object appear, and may be repeated. The options can
// make it conditional. The code NoSuchUpload means that u was aborted or has
// expired, or that its object has been replaced since.
func (s *Store) completeUpload(ctx context.Context, u upload, options minio.PutObjectOptions) error {
	parts := make([]minio.CompletePart, len(u.Parts))
	for i, p := range u.Parts {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: p.ETag, ChecksumCRC32C: p.CRC32C}
	}
	err := s.do(ctx, "write", u.Path, func(client *minio.Core) error {
		_, err := client.CompleteMultipartUpload(ctx, s.bucket, keyOf(u.Path), u.ID, parts, options)
		return err
	})
	// An earlier try may have worked, and only its reply been lost.
	if code := errorCode(err); code == "NoSuchUpload" || code == "PreconditionFailed" {
		object, headErr := s.head(ctx, u.Path)
		if headErr == nil && object.Metadata.Get(tokenHeader) == u.Token {
			return nil
		}
		if headErr != nil && errorCode(headErr) != "NoSuchKey" {
			return headErr
		}
	}
	return err
}

// abortUpload discards the parts. An upload that is gone is no error.
func (s *Store) abortUpload(ctx context.Context, u upload) error {
	err := s.do(ctx, "abort", u.Path, func(client *minio.Core) error {
		return client.AbortMultipartUpload(ctx, s.bucket, keyOf(u.Path), u.ID)
	})
	if errorCode(err) == "NoSuchUpload" {
		return nil
	}
	return err
}

func checksum(data []byte) string {
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, sum))
}

// A loan is a request body whose bytes can be taken back. net/http may go on
// reading a body after its request has failed, and by then the buffer may be
// another task's, or unmapped.
type loan struct {
	mu   sync.Mutex
	data *bytes.Reader
}

func lend(data []byte) *loan { return &loan{data: bytes.NewReader(data)} }

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.data == nil {
		return 0, fs.ErrClosed
	}
	return l.data.Read(p)
}

func (l *loan) revoke() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.data = nil
}
