package report

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/secret"
)

// shortestSecret keeps a value such as "1" from blotting out the whole report.
const shortestSecret = 4

const blot = "[secret]"

// Secrets are the values that no report may hold. A report has no settings in it,
// but a script can print them, and what it prints ends up in errors and keys.
type Secrets map[string]bool

// SecretsAmong returns the values of those variables, properties or parameters,
// each given as NAME=VALUE, whose names say that they are secret, and the
// passwords that the job has read.
func SecretsAmong(settings []string) Secrets {
	s := Secrets{}
	for _, v := range secret.Noted(0) {
		if len(v.Value) >= shortestSecret {
			s[v.Value] = true
		}
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		value = strings.TrimSpace(value)
		if len(value) >= shortestSecret && value != "true" && value != "false" && secret.IsName(name) {
			s[value] = true
		}
	}
	return s
}

// Concealer returns a function that makes a text valid UTF-8, and blots out the
// secrets and the passwords of URLs.
func (s Secrets) Concealer() func(string) string {
	var pairs []string
	// One secret may start with another.
	for _, value := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, value, blot)
	}
	known := strings.NewReplacer(pairs...)
	// The keys of S3 may hold a slash; elsewhere it would end a host and its port.
	login := regexp.MustCompile(`(?i)(s3[an]?://)[^\s/:@]+:[^\s@]+@|(://)[^\s/:@]+:[^\s/@]+@`)
	return func(text string) string {
		return strings.ToValidUTF8(known.Replace(login.ReplaceAllString(text, "$1$2"+blot+"@")), "\uFFFD")
	}
}
