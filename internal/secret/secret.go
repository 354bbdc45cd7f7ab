// Package secret knows which settings are secret, and gets passwords to workers.
//
// A job names the environment variable that holds a password, never the password.
// Workers on other hosts have not the driver's environment, so the driver notes
// each variable that it reads with [Getenv], and its workers [Adopt] those. They
// stay in memory, and the programs that a job runs get none of them ([Environ]).
package secret

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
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

// Password is like [Getenv], for a variable that must have a value.
func Password(variable string) (string, error) {
	if password := Getenv(variable); password != "" {
		return password, nil
	} else if !regexp.MustCompile(`^[A-Z_][A-Z\d_]*$`).MatchString(variable) {
		// It may well be the password itself.
		return "", errors.New("the environment variable that is named for the password is empty or not set")
	}
	return "", fmt.Errorf("the environment variable %s, which is to hold the password, is empty or not set", variable)
}

// Environ returns our environment without the variables that hold the job's passwords.
func Environ() []string {
	mu.Lock()
	defer mu.Unlock()
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return adopted[name] != "" || latest(name) != ""
	})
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
