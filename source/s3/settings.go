package s3

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
)

// settings say how to reach one bucket.
type settings struct {
	s3a      s3aProperties
	profiles profiles

	endpoint    *url.URL
	region      string
	lookup      minio.BucketLookupType
	caBundle    string
	idleTimeout time.Duration
	encryption  encrypt.ServerSide // nil leaves it to the bucket
}

// s3aProperties are Hadoop's properties as one bucket sees them.
type s3aProperties struct {
	config conf.Config
	bucket string
}

// get returns fs.s3a.bucket.BUCKET.name, or else fs.s3a.name.
func (p s3aProperties) get(name string) string {
	if own := "fs.s3a.bucket." + p.bucket + "." + name; p.config.Get(own) != "" {
		return p.config.Get(own)
	}
	return p.config.Get("fs.s3a." + name)
}

func loadSettings(bucket string, properties map[string]string) (s settings, err error) {
	site, err := conf.Load()
	if err != nil {
		return s, err
	}
	s.s3a = s3aProperties{conf.Config{}, bucket}
	maps.Copy(s.s3a.config, site)
	maps.Copy(s.s3a.config, properties)
	if s.profiles, err = loadProfiles(); err != nil {
		return s, err
	}
	profile := s.profiles.current()
	endpoint := cmp.Or(s.s3a.get("endpoint"), ambientEndpoint(s.profiles), "s3.amazonaws.com")
	if s.endpoint, err = parseEndpoint(endpoint, !strings.EqualFold(s.s3a.get("connection.ssl.enabled"), "false")); err != nil {
		return s, err
	}
	s.region = cmp.Or(s.s3a.get("endpoint.region"), s3utils.GetRegionFromURL(*s.endpoint), ambientRegion(s.profiles), "us-east-1")
	s.caBundle = cmp.Or(os.Getenv("AWS_CA_BUNDLE"), profile["ca_bundle"])
	if strings.EqualFold(s.s3a.get("path.style.access"), "true") {
		s.lookup = minio.BucketLookupPath
	}
	if s.idleTimeout, err = parseTimeout(cmp.Or(s.s3a.get("connection.timeout"), "20s")); err != nil {
		return s, err
	}
	s.encryption, err = chooseEncryption(s.s3a)
	return s, err
}

// parseEndpoint does not repeat a bad endpoint, which may hold a password.
func parseEndpoint(text string, secure bool) (*url.URL, error) {
	switch {
	case strings.Contains(text, "://"):
	case secure:
		text = "https://" + text
	default:
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the S3 endpoint must be [http[s]://]HOST[:PORT], with no credentials or path; " +
			"check AWS_ENDPOINT_URL and fs.s3a.endpoint")
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host}, nil
}

// parseTimeout reads a bare number as milliseconds, as Hadoop does.
func parseTimeout(text string) (time.Duration, error) {
	withUnit := text
	if strings.Trim(text, "0123456789") == "" {
		withUnit += "ms"
	}
	timeout, err := time.ParseDuration(withUnit)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("fs.s3a.connection.timeout is %q; want a time such as 30s", text)
	}
	return timeout, nil
}

// chooseEncryption refuses what it cannot do, so that no data is stored with
// less protection than was asked for.
func chooseEncryption(p s3aProperties) (encrypt.ServerSide, error) {
	switch algorithm := cmp.Or(p.get("encryption.algorithm"), p.get("server-side-encryption-algorithm")); algorithm {
	case "":
		return nil, nil
	case "AES256":
		return encrypt.NewSSE(), nil
	case "SSE-KMS":
		return encrypt.NewSSEKMS(cmp.Or(p.get("encryption.key"), p.get("server-side-encryption.key")), nil)
	default:
		return nil, fmt.Errorf("fs.s3a.encryption.algorithm %s is not supported; use AES256 or SSE-KMS", algorithm)
	}
}
