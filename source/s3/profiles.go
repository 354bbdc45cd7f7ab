package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"

	"gopkg.in/ini.v1"
)

// profiles hold the sections of AWS's config and credentials files, merged.
type profiles map[string]map[string]string

func profileName() string { return cmp.Or(os.Getenv("AWS_PROFILE"), "default") }

func (p profiles) current() map[string]string { return p[profileName()] }

// serviceEndpoint returns the S3 endpoint in the profile's services section.
func (p profiles) serviceEndpoint() string {
	return p["services "+p.current()["services"]]["s3.endpoint_url"]
}

func loadProfiles() (profiles, error) {
	p := profiles{}
	for _, file := range []struct{ variable, name string }{
		{"AWS_CONFIG_FILE", "config"},
		{"AWS_SHARED_CREDENTIALS_FILE", "credentials"},
	} {
		name := cmp.Or(os.Getenv(file.variable), os.Getenv("HOME")+"/.aws/"+file.name)
		text, err := os.ReadFile(name)
		// A service account often runs with a HOME that it may not read.
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && os.Getenv(file.variable) == "" {
			continue
		}
		if err != nil {
			return nil, err
		}
		if !p.add(text) {
			return nil, fmt.Errorf("%s is not a valid AWS settings file", name)
		}
	}
	return p, nil
}

// add merges a file. It drops the parser's error, which quotes the bad line and
// so perhaps a secret.
func (p profiles) add(text []byte) (valid bool) {
	file, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, AllowNestedValues: true, SpaceBeforeInlineComment: true}, text)
	if err != nil {
		return false
	}
	for _, section := range file.Sections() {
		name := strings.TrimPrefix(section.Name(), "profile ")
		if p[name] == nil {
			p[name] = map[string]string{}
		}
		maps.Copy(p[name], section.KeysHash())
		for _, key := range section.Keys() {
			for _, line := range key.NestedValues() {
				inner, value, _ := strings.Cut(line, "=")
				p[name][key.Name()+"."+strings.TrimSpace(inner)] = strings.TrimSpace(value)
			}
		}
	}
	return true
}
