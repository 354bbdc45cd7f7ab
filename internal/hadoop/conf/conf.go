// Package conf reads Hadoop's XML configuration files, so that settings come
// from where a cluster's users already keep them.
//
// It follows Hadoop's Configuration class: later files override earlier ones
// unless a property is final, files may include others, and variables are
// expanded when a value is read. It knows none of Hadoop's default values.
package conf

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Config maps property names to their values as written. A nil Config is an
// empty one.
type Config map[string]string

var siteFiles = []string{"core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml"}

// Load reads the site files in [Dir]. Any or all of them may be absent.
func Load() (Config, error) {
	l := newLoader()
	dir := Dir()
	for _, name := range siteFiles {
		if file := filepath.Join(dir, name); !isMissing(file) {
			if err := l.readFile(file); err != nil {
				return nil, err
			}
		}
	}
	return l.config, nil
}

// ReadFile reads one configuration file and those that it includes.
func ReadFile(file string) (Config, error) {
	l := newLoader()
	if err := l.readFile(file); err != nil {
		return nil, err
	}
	return l.config, nil
}

// Dir returns the folder of the site files: HADOOP_CONF_DIR, or else the one
// under HADOOP_HOME, or else the system's.
func Dir() string {
	if dir := os.Getenv("HADOOP_CONF_DIR"); dir != "" {
		return dir
	}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		for _, sub := range []string{"etc/hadoop", "conf"} {
			if dir := filepath.Join(home, sub); !isMissing(dir) {
				return dir
			}
		}
	}
	return "/etc/hadoop/conf"
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// Get returns a property's value, expanded and trimmed, or "" if it is unset.
func (c Config) Get(name string) string {
	return strings.TrimSpace(c.Expand(c[name]))
}

// Bool reports whether a property is set to true.
func (c Config) Bool(name string) bool {
	return strings.EqualFold(c.Get(name), "true")
}

// List returns the items of a comma-separated property, trimmed.
func (c Config) List(name string) []string {
	var items []string
	for item := range strings.SplitSeq(c.Get(name), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// maxSubstitutions is Hadoop's limit. It also ends circular definitions.
const maxSubstitutions = 20

// Expand replaces ${property}, ${env.NAME}, ${env.NAME:-default} and
// ${env.NAME-default} in value. As in Hadoop, it stops at the first variable
// that has no value, and leaves that as it is.
func (c Config) Expand(value string) string {
	for range maxSubstitutions {
		start, end := findVariable(value)
		if start < 0 {
			break
		}
		replacement, ok := c.variable(value[start+len("${") : end-len("}")])
		if !ok || strings.Contains(replacement, value[start:end]) {
			break
		}
		value = value[:start] + replacement + value[end:]
	}
	return value
}

// findVariable returns the bounds of the first innermost ${name}, or -1.
func findVariable(s string) (start, end int) {
	for from := 0; ; {
		i := strings.Index(s[from:], "${")
		if i < 0 {
			return -1, -1
		}
		name := from + i + len("${")
		length := strings.IndexAny(s[name:], "}$ ")
		if length > 0 && s[name+length] == '}' {
			return from + i, name + length + 1
		}
		from = name
	}
}

func (c Config) variable(name string) (string, bool) {
	if spec, ok := strings.CutPrefix(name, "env."); ok {
		if value, ok := environment(spec); ok {
			return value, true
		}
	}
	if value, ok := c[name]; ok {
		return value, true
	}
	// Site files often use these two system properties of the JVM.
	switch name {
	case "user.name":
		return os.LookupEnv("USER")
	case "user.home":
		return os.LookupEnv("HOME")
	}
	return "", false
}

func environment(spec string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(spec, "-")
	name, emptyIsUnset := strings.CutSuffix(name, ":")
	value, isSet := os.LookupEnv(name)
	if hasFallback && (!isSet || emptyIsUnset) {
		return cmp.Or(value, fallback), true
	}
	return value, isSet
}
