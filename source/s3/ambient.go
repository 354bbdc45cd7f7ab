package s3

import (
	"cmp"
	"os"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
)

// AmbientProperties returns the fs.s3a properties that give a process on another
// host what this one takes from its environment and its AWS files: the endpoint,
// the region and any fixed keys. It leaves out what properties already settle.
// Roles do not travel, since their keys expire.
func AmbientProperties(properties map[string]string) map[string]string {
	profiles, _ := loadProfiles() // the first use of S3 reports a bad file
	site, profile, ambient := conf.Config(properties), profiles.current(), map[string]string{}
	set := func(name, value string) {
		if name = "fs.s3a." + name; value != "" && site.Get(name) == "" {
			ambient[name] = value
		}
	}
	set("endpoint", ambientEndpoint(profiles))
	set("endpoint.region", ambientRegion(profiles))
	switch {
	case isSet("AWS_NO_SIGN_REQUEST"):
		ambient["fs.s3a.aws.credentials.provider"] = "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"
	case site.Get("fs.s3a.access.key") != "":
	case os.Getenv("AWS_ACCESS_KEY_ID") != "":
		set("access.key", os.Getenv("AWS_ACCESS_KEY_ID"))
		set("secret.key", os.Getenv("AWS_SECRET_ACCESS_KEY"))
		set("session.token", os.Getenv("AWS_SESSION_TOKEN"))
	case profile["role_arn"]+os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") == "":
		set("access.key", profile["aws_access_key_id"])
		set("secret.key", profile["aws_secret_access_key"])
		set("session.token", profile["aws_session_token"])
	}
	return ambient
}

func ambientEndpoint(p profiles) string {
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), p.serviceEndpoint(), p.current()["endpoint_url"])
}

func ambientRegion(p profiles) string {
	return cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), p.current()["region"])
}
