package s3

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// isolate replaces the user's AWS and Hadoop settings with the given variables.
func isolate(t *testing.T, variables ...string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	for _, variable := range append([]string{"HOME=" + home, "HADOOP_CONF_DIR=" + home, "AWS_EC2_METADATA_DISABLED=true"}, variables...) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func tempFile(t *testing.T, text string) string {
	name := t.TempDir() + "/file"
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

const awsConfig = `
[default]
region = eu-west-1
aws_access_key_id = profile-key
aws_secret_access_key = hunter2#1
[profile other]
services = local
AWS_ACCESS_KEY_ID = other-key
aws_secret_access_key = hunter2
[services local]
s3 =
  endpoint_url = http://other.test:9000
[profile loop]
role_arn = arn:loop
source_profile = loop
[profile mfa]
role_arn = arn:mfa
source_profile = default
mfa_serial = 1
[profile keyless]
region = eu-west-2
[profile role]
role_arn = arn:role
source_profile = other
`

func TestSettings(t *testing.T) {
	type properties = map[string]string
	const keys = "AWS_ACCESS_KEY_ID=env-key AWS_SECRET_ACCESS_KEY=hunter2 "
	for _, test := range []struct {
		env        string
		properties properties
		want       string // the endpoint, region and access key, or part of the error
	}{
		{"", nil, "https://s3.amazonaws.com eu-west-1 profile-key"},
		{"AWS_PROFILE=other", nil, "http://other.test:9000 us-east-1 other-key"},
		{keys + "AWS_REGION=r AWS_ENDPOINT_URL=http://a.test AWS_ENDPOINT_URL_S3=http://b.test/", nil, "http://b.test r env-key"},
		{keys, properties{"fs.s3a.endpoint": "s3.eu-north-1.amazonaws.com"}, "https://s3.eu-north-1.amazonaws.com eu-north-1 env-key"},
		{keys, properties{
			"fs.s3a.endpoint": "all.test", "fs.s3a.bucket.bucket.endpoint": "own.test:1", "fs.s3a.bucket.else.endpoint.region": "no",
			"fs.s3a.connection.ssl.enabled": "false", "fs.s3a.access.key": "${k}", "k": "s3a-key", "fs.s3a.secret.key": "hunter2",
		}, "http://own.test:1 eu-west-1 s3a-key"},
		{"AWS_ACCESS_KEY_ID=env-key", nil, "both an access key and a secret key"},
		{"AWS_PROFILE=keyless", nil, "no S3 credentials"},
		{"AWS_PROFILE=typo", nil, `AWS_PROFILE names "typo"`},
		{"AWS_PROFILE=loop", nil, "its own source_profile"},
		{"AWS_PROFILE=mfa", nil, "MFA"},
		{"AWS_ENDPOINT_URL=http://key:hunter2@a.test", nil, "no credentials or path"},
		{"AWS_CONFIG_FILE=" + tempFile(t, "[default]\nhunter2\n"), nil, "not a valid AWS settings file"},
		{"", properties{"fs.s3a.encryption.algorithm": "SSE-C", "fs.s3a.encryption.key": "hunter2"}, "SSE-C is not supported"},
		{"", properties{"fs.s3a.connection.timeout": "soon"}, "want a time"},
	} {
		isolate(t, strings.Fields("AWS_CONFIG_FILE="+tempFile(t, awsConfig)+" "+test.env)...)
		s, err := New("bucket", test.properties)
		got := fmt.Sprint(err)
		if err == nil {
			value, _ := s.identity.credentials.GetWithContext(nil)
			got = fmt.Sprint(s.settings.endpoint, " ", s.settings.region, " ", value.AccessKeyID)
		}
		if !strings.Contains(got, test.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s %v: got %q, want %q and no secret", test.env, test.properties, got, test.want)
		}
	}
}

func TestRolesAreFetchedOnce(t *testing.T) {
	expiry := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	asJSON := `{"Version": 1, "AccessKeyId": "role-key", "SecretAccessKey": "s", "Expiration": "` + expiry + `"}`
	var fetches atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		signature, action := r.Header.Get("Authorization"), r.FormValue("Action")
		switch {
		case r.URL.Path == "/container":
			fetches.Add(1)
			fmt.Fprint(w, asJSON)
		case r.FormValue("RoleArn") == "arn:role" && (strings.Contains(signature, "=other-key/") || r.FormValue("WebIdentityToken") == "jwt"):
			fetches.Add(1)
			fmt.Fprintf(w, `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials><AccessKeyId>role-key</AccessKeyId>`+
				`<SecretAccessKey>s</SecretAccessKey><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, action, expiry)
		case !strings.Contains(signature, "=role-key/"):
			refuse(w, http.StatusForbidden, "AccessDenied")
		}
	})
	for _, env := range []string{
		"AWS_PROFILE=role AWS_CONFIG_FILE=" + tempFile(t, awsConfig),
		"AWS_ROLE_ARN=arn:role AWS_WEB_IDENTITY_TOKEN_FILE=" + tempFile(t, "jwt"),
		"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + server + "/container",
	} {
		fetches.Store(0)
		isolate(t, append(strings.Fields(env), "AWS_ENDPOINT_URL="+server)...)
		s, err := New("bucket", nil)
		for i := 0; i < 2 && err == nil; i++ {
			err = s.put(t.Context(), "/f", nil)
		}
		if err != nil || fetches.Load() != 1 {
			t.Errorf("%s: got %v after %d fetches", env, err, fetches.Load())
		}
	}
}
