// Package kerberos logs in from a keytab or a ticket cache, and protects the
// messages of a connection to a service.
//
// It finds credentials through the environment variables that MIT Kerberos and
// Hadoop read. gokrb5 talks to the KDC; this package adds the message tokens of
// RFC 4121, which gokrb5 can neither encrypt nor number.
package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

const loginAdvice = "run kinit, or name a keytab in KRB5_CLIENT_KTNAME"

// login reads the user's credentials: a keytab if one is named, or else the
// ticket cache.
func login() (_ *client.Client, err error) {
	// gokrb5 indexes past the end of a file that is cut short.
	defer func() {
		if recover() != nil {
			err = errors.New("the ticket cache or keytab is damaged; " + loginAdvice)
		}
	}()
	settings, err := loadSettings()
	if err != nil {
		return nil, err
	}
	if file := keytabFile(); file != "" {
		return fromKeytab(file, settings)
	}
	return fromCache(cacheFile(), settings)
}

func keytabFile() string {
	return strings.TrimPrefix(cmp.Or(os.Getenv("KRB5_CLIENT_KTNAME"), os.Getenv("KRB5KEYTAB")), "FILE:")
}

func cacheFile() string {
	return strings.TrimPrefix(cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprint("/tmp/krb5cc_", os.Getuid())), "FILE:")
}

// ShortName returns the first part of the user's principal, without asking the
// KDC. It is "" if the credentials cannot be read, which logging in explains.
func ShortName() string {
	defer func() { _ = recover() }() // as in login
	var principal string
	if file := keytabFile(); file == "" {
		if cache, err := credentials.LoadCCache(cacheFile()); err == nil {
			principal = cache.GetClientPrincipalName().PrincipalNameString()
		}
	} else if keys, err := keytab.Load(file); err == nil && len(keys.Entries) > 0 {
		principal = principalOf(keys)
	}
	return principal[:strings.IndexAny(principal+"@", "/@")]
}

func principalOf(keys *keytab.Keytab) string {
	return cmp.Or(os.Getenv("KRB5PRINCIPAL"), keys.Entries[0].Principal.String())
}

func loadSettings() (*config.Config, error) {
	file := cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	settings, err := config.Load(file)
	if _, harmless := errors.AsType[config.UnsupportedDirective](err); err != nil && !harmless {
		return nil, fmt.Errorf("reading %s (KRB5_CONFIG): %w", file, err)
	}
	return settings, nil
}

func fromKeytab(file string, settings *config.Config) (*client.Client, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the keytab %s: %s", file, cause(err))
	}
	keys := keytab.New()
	// The parser's error is left out because it quotes the keys.
	if keys.Unmarshal(data) != nil || len(keys.Entries) == 0 {
		return nil, fmt.Errorf("%s is not a keytab, or holds no keys", file)
	}
	principal := principalOf(keys)
	name, realm, _ := strings.Cut(principal, "@")
	realm = cmp.Or(realm, settings.LibDefaults.DefaultRealm)
	user := client.NewWithKeytab(name, realm, keys, settings, client.DisablePAFXFAST(true))
	if err := user.Login(); err != nil {
		return nil, fmt.Errorf("logging in as %s with %s: %w", principal, file, err)
	}
	return user, nil
}

func fromCache(file string, settings *config.Config) (*client.Client, error) {
	if kind, _, found := strings.Cut(file, ":"); found && !strings.Contains(kind, "/") {
		return nil, fmt.Errorf("a %s ticket cache cannot be read; set KRB5CCNAME to a file and run kinit again", kind)
	}
	cache, err := credentials.LoadCCache(file)
	if err != nil {
		return nil, fmt.Errorf("no ticket in %s (%s); with KRB5CCNAME set to a file, %s", file, cause(err), loginAdvice)
	}
	if !hasValidTicket(cache) {
		return nil, fmt.Errorf("%s holds no ticket that is still valid; %s", file, loginAdvice)
	}
	user, err := client.NewFromCCache(cache, settings, client.DisablePAFXFAST(true))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w; %s", file, err, loginAdvice)
	}
	return user, nil
}

func hasValidTicket(cache *credentials.CCache) bool {
	for _, ticket := range cache.GetEntries() {
		if ticket.EndTime.After(time.Now()) {
			return true
		}
	}
	return false
}

// cause describes err as text, so that a missing credential is never taken for
// a missing input.
func cause(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return err.Error()
}
