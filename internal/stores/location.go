package stores

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A location is a parsed URL. net/url would not do: it unescapes, and takes a
// glob's ? for the start of a query.
type location struct {
	scheme    string // file, hdfs or s3
	authority string
	path      string
	base      string // see Resolver.Base
}

var errCredentialsInURL = errors.New("a URL must not hold a user name or credentials; " +
	"use AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY for S3, and HADOOP_USER_NAME or Kerberos for HDFS")

func parse(url string) (location, error) {
	if url == "" {
		return location{}, errors.New("the path is empty")
	}
	scheme, rest, found := strings.Cut(url, ":/")
	if !found || !isScheme(scheme) {
		return parseLocal(url)
	}
	place := location{scheme: strings.ToLower(scheme), base: "/"}
	if remainder, hasAuthority := strings.CutPrefix(rest, "/"); hasAuthority {
		place.authority, rest, _ = strings.Cut(remainder, "/")
	}
	place.path = path.Clean("/" + rest)
	if holdsCredentials(place.authority, rest) {
		return location{}, errCredentialsInURL
	}
	switch place.scheme {
	case "file":
		if place.authority != "" && place.authority != "localhost" {
			return location{}, fmt.Errorf("%s: a file URL names no host; write file:///%s", url, path.Join(place.authority, rest))
		}
	case "hdfs":
	case "s3", "s3a", "s3n":
		place.scheme = "s3"
		if strings.Contains(place.authority, ":") {
			// This may be a key and a secret, so it is not repeated.
			return location{}, errors.New("an S3 URL is s3://BUCKET/PATH; a server goes in AWS_ENDPOINT_URL")
		}
		if place.authority == "" {
			return location{}, fmt.Errorf("%s: the bucket is missing; write s3://BUCKET/PATH", url)
		}
	default:
		// The rest may hold a token, as signed https URLs do.
		return location{}, fmt.Errorf("%s:// is not supported; use a local path, hdfs:// or s3://", scheme)
	}
	return place, nil
}

// holdsCredentials also finds key:secret@bucket where the secret has a slash.
func holdsCredentials(authority, rest string) bool {
	_, port, hasPort := strings.Cut(authority[strings.LastIndex(authority, "]")+1:], ":")
	badPort := hasPort && (port == "" || strings.Trim(port, "0123456789") != "")
	return strings.Contains(authority, "@") || badPort && strings.Contains(rest, "@")
}

func isScheme(s string) bool {
	return s != "" && s[0] != '.' && strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789+-.") == ""
}

func parseLocal(name string) (location, error) {
	if path.IsAbs(name) {
		return location{scheme: "file", path: path.Clean(name), base: "/"}, nil
	}
	if strings.HasPrefix(name, "~/") { // or an output would make a folder named ~
		return location{}, fmt.Errorf("%s: only a shell knows what ~ stands for; write the full path", name)
	}
	name = path.Clean(name)
	base, err := os.Getwd()
	if err == nil {
		// Getwd may answer with a link, whose .. is not the one the shell means.
		base, err = filepath.EvalSymlinks(base)
	}
	if err != nil {
		return location{}, fmt.Errorf("%s: finding the working directory: %w", name, err)
	}
	for name == ".." || strings.HasPrefix(name, "../") {
		base, name = path.Dir(base), strings.TrimPrefix(name[len(".."):], "/")
	}
	return location{scheme: "file", path: path.Join(base, name), base: base}, nil
}
