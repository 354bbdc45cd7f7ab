package testbed

import (
	"context"
	"net/url"
	"os"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// A MinIO is a server that speaks S3.
type MinIO struct {
	// Client reaches it without any code of ours, to set up and to check.
	Client *minio.Client

	endpoint, accessKey, secretKey string
}

// S3 returns the test binary's MinIO.
func S3(t testing.TB) *MinIO {
	t.Helper()
	return require(t, theMinIO)
}

var theMinIO = sync.OnceValues(func() (*MinIO, error) {
	m := &MinIO{endpoint: os.Getenv("AWS_ENDPOINT_URL"), accessKey: os.Getenv("AWS_ACCESS_KEY_ID"), secretKey: os.Getenv("AWS_SECRET_ACCESS_KEY")}
	if serverMode() != "env" || m.endpoint == "" {
		if err := m.start(); err != nil {
			return nil, err
		}
	}
	endpoint, err := url.Parse(m.endpoint)
	if err != nil {
		return nil, err
	}
	keys := credentials.NewStaticV4(m.accessKey, m.secretKey, "")
	if m.Client, err = minio.New(endpoint.Host, &minio.Options{Creds: keys, Secure: endpoint.Scheme == "https"}); err != nil {
		return nil, err
	}
	return m, patient.Do(context.Background(), func() error {
		_, err := m.Client.ListBuckets(context.Background())
		return err
	})
})

func (m *MinIO) start() error {
	dir, err := TempDir()
	if err != nil {
		return err
	}
	program, image := "minio", minioImage
	if docker() == nil {
		image = ""
		if program, err = findProgram("minio", "minio-server"); err != nil {
			return err
		}
	}
	address := FreeAddress()
	m.endpoint, m.accessKey, m.secretKey = "http://"+address, uniqueName(), uniqueName()
	server := &Server{
		name: "minio", dir: dir, image: image, ready: "API: ",
		command: []string{program, "server", "--address", address, "--certs-dir", dir + "/certs", dir + "/data"},
		env:     []string{"MINIO_ROOT_USER=" + m.accessKey, "MINIO_ROOT_PASSWORD=" + m.secretKey, "MINIO_BROWSER=off", "MINIO_UPDATE=off"},
	}
	return server.start()
}

// Env returns the variables that lead a client to this server and no other.
func (m *MinIO) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + m.endpoint, "AWS_ENDPOINT_URL_S3=" + m.endpoint, "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=" + m.accessKey, "AWS_SECRET_ACCESS_KEY=" + m.secretKey, "AWS_SESSION_TOKEN=",
		"AWS_PROFILE=", "AWS_EC2_METADATA_DISABLED=true",
	}
}

// Bucket returns the name of a new bucket, which is removed when the test ends.
func (m *MinIO) Bucket(t testing.TB) string {
	t.Helper()
	name := uniqueName()
	must(t, m.Client.MakeBucket(t.Context(), name, minio.MakeBucketOptions{}))
	t.Cleanup(func() {
		must(t, m.Client.RemoveBucketWithOptions(context.WithoutCancel(t.Context()), name, minio.RemoveBucketOptions{ForceDelete: true}))
	})
	return name
}
