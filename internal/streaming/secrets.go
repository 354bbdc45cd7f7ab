package streaming

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rddbatch/rddbatch/internal/report"
)

// platformPrefixes start the names of the properties that are Hadoop's, not the job's.
var platformPrefixes = []string{"fs.", "dfs.", "hadoop.", "ha.", "ssl.", "yarn."}

// withholdSecrets removes the keys and passwords of the stores and the cluster, which
// Hadoop hands to every script. It returns them as NAME=VALUE.
func withholdSecrets(properties map[string]string) (withheld []string) {
	platform := map[string]string{}
	for name, value := range properties {
		if slices.ContainsFunc(platformPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			platform[name] = name + "=" + value
		}
	}
	secrets := report.SecretsAmong(slices.Collect(maps.Values(platform)))
	for name, setting := range platform {
		if secrets[strings.TrimSpace(properties[name])] {
			withheld = append(withheld, setting)
			delete(properties, name)
		}
	}
	return withheld
}

// concealerOf returns a function that blots the secrets among some settings out of
// what a script has printed, as `sh -x` does. It costs nothing until it is used.
func concealerOf(settings []string) func(string) string {
	concealer := sync.OnceValue(func() func(string) string { return report.SecretsAmong(settings).Concealer() })
	return func(text string) string { return concealer()(text) }
}
