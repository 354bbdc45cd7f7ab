// Package secret knows which settings are secret, and gets passwords to workers.
//
// A job names the environment variable that holds a password, never the password.
// Workers on other hosts have not the driver's environment, so the driver notes
// each variable that it reads with [Getenv], and its workers [Adopt] those. They
// stay in memory, where no child process inherits them.
package secret

import (
	"os"
	"regexp"
	"slices"
	"sync"
)

// A Variable is an environment variable of the driver.
type Variable struct{ Name, Value string }

var (
	mu      sync.Mutex
	noted   []Variable // only grows; the later of two with one name holds
	adopted = map[string]string{}
)

// Getenv returns the secret in one of the driver's environment variables, or "".
// On a worker that needs the driver to have asked before it started the task.
func Getenv(name string) string {
	mu.Lock()
	defer mu.Unlock()
	if value, ok := adopted[name]; ok {
		return value
	}
	v := Variable{name, os.Getenv(name)}
	if v.Value != latest(name) {
		noted = append(noted, v)
	}
	return v.Value
}

func latest(name string) string {
	for _, v := range slices.Backward(noted) {
		if v.Name == name {
			return v.Value
		}
	}
	return ""
}

// Noted returns what [Getenv] has found, in order, but for the first so many.
func Noted(skip int) []Variable {
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(noted[skip:])
}

// Adopt has [Getenv] answer with the driver's variables.
func Adopt(variables []Variable) {
	mu.Lock()
	defer mu.Unlock()
	for _, v := range variables {
		adopted[v.Name] = v.Value
	}
}

// IsName reports whether the name of a variable, property or parameter says that
// its value is secret.
func IsName(name string) bool { return ofOne().MatchString(name) && !aboutOne().MatchString(name) }

var (
	ofOne    = pattern(`(?i)^[\w.-]*(secret|passw|passphrase|token|credential|(access|api|private|encryption|account).?key)[\w.-]*$`)
	aboutOne = pattern(`(?i)(file|path|dir|location|provider|class|impl|ur[il]|enabled?|lifetime|interval|duration|service)$`)
)

// pattern costs nothing at start-up.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}
