package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	realm = "RDDBATCH.TEST"

	// serverPrincipal is that of every daemon, and so HDFS's superuser.
	serverPrincipal = "hdfs/localhost@" + realm
	webPrincipal    = "HTTP/localhost@" + realm

	// User is an ordinary user of the secure cluster.
	User = "alice"

	// EncryptionKey names a key with which the secure cluster can make a zone.
	EncryptionKey = "zone-key"
)

// A SecureCluster is an HDFS that requires Kerberos, offers RPC at all three
// levels of protection, and encrypts blocks in transit. It is a nameservice of
// two NameNodes and one DataNode. Its Env holds the superuser's ticket cache.
type SecureCluster struct {
	*Cluster

	// Keytab holds the keys of [User].
	Keytab string

	active int
}

// SecureHDFS returns the test binary's secure cluster. It and its KDC always run
// as plain processes.
func SecureHDFS(t testing.TB) *SecureCluster {
	t.Helper()
	return require(t, theSecureCluster)
}

var theSecureCluster = sync.OnceValues(func() (*SecureCluster, error) {
	c := &SecureCluster{Cluster: &Cluster{Authority: "secure", program: hadoopProgram}}
	for _, step := range []func() error{c.prepare, c.startKDC, c.format, c.startAll, c.activate} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return c, nil
})

func (c *SecureCluster) path(name string) string { return filepath.Join(c.dir, name) }

const kerberosSettings = `[libdefaults]
default_realm = %[1]s
dns_canonicalize_hostname = false
dns_lookup_kdc = false
udp_preference_limit = 1

[realms]
%[1]s = {
kdc = %[2]s
kdc_listen = %[2]s
kdc_tcp_listen = %[2]s
database_name = %[3]s/principals
key_stash_file = %[3]s/stash
}

[logging]
kdc = STDERR
`

func (c *SecureCluster) startKDC() error {
	c.Keytab = c.path("user.keytab")
	c.env = append(c.env, "KRB5_CONFIG="+c.path("krb5.conf"), "KRB5_KDC_PROFILE="+c.path("krb5.conf"), "KRB5CCNAME=FILE:"+c.path("tickets"))
	if err := writeFiles(c.dir, map[string]string{"krb5.conf": fmt.Sprintf(kerberosSettings, realm, FreeAddress(), c.dir)}); err != nil {
		return err
	}
	if err := c.kerberos("kdb5_util", "create", "-s", "-P", uniqueName()); err != nil {
		return err
	}
	for principal, keytab := range map[string]string{serverPrincipal: c.path("server.keytab"), webPrincipal: c.path("web.keytab"), User: c.Keytab} {
		if err := c.kerberos("kadmin.local", "addprinc", "-randkey", "+requires_preauth", principal); err != nil {
			return err
		}
		if err := c.kerberos("kadmin.local", "ktadd", "-k", keytab, principal); err != nil {
			return err
		}
	}
	program, err := findProgram("krb5kdc", "krb5")
	if err != nil {
		return err
	}
	kdc := &Server{name: "kdc", dir: c.dir, env: c.env, command: []string{program, "-n"}, ready: "commencing operation"}
	if err := kdc.start(); err != nil {
		return err
	}
	return c.kerberos("kinit", "-k", "-t", c.path("server.keytab"), serverPrincipal)
}

// kerberos runs one of MIT Kerberos's tools.
func (c *SecureCluster) kerberos(tool string, args ...string) error {
	program, err := findProgram(tool, "krb5")
	if err != nil {
		return err
	}
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), c.env...)
	return run(command)
}

// Kinit returns a new ticket cache of [User].
func (c *SecureCluster) Kinit(t testing.TB) string {
	t.Helper()
	cache := filepath.Join(t.TempDir(), "tickets")
	must(t, c.kinit(cache))
	return cache
}

// ExpiredTickets returns a cache whose ticket has expired. The KDC may refuse one that
// would expire before it is issued, so after a stall a longer one is asked for.
func (c *SecureCluster) ExpiredTickets(t testing.TB) string {
	t.Helper()
	cache := filepath.Join(t.TempDir(), "tickets")
	for life := 2 * time.Second; ; life *= 2 {
		if err := c.kinit(cache, "-l", life.String()); err == nil {
			time.Sleep(life)
			return cache
		} else if life > 20*time.Second {
			t.Fatal(err)
		}
	}
}

func (c *SecureCluster) kinit(cache string, options ...string) error {
	return c.kerberos("kinit", append(options, "-c", cache, "-k", "-t", c.Keytab, User)...)
}

// Dir is like [Cluster.Dir], but has to set Env for the test.
func (c *SecureCluster) Dir(t testing.TB) string {
	t.Helper()
	return makeDir(t, c.Store(t, nil))
}

func (c *SecureCluster) properties() map[string]string {
	properties := map[string]string{
		"dfs.replication":                           "1",
		"dfs.nameservices":                          c.Authority,
		"dfs.ha.namenodes.secure":                   "nn0,nn1",
		"dfs.namenode.shared.edits.dir":             "file://" + c.path("edits"),
		"dfs.client.failover.proxy.provider.secure": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",

		"hadoop.security.authentication":            "kerberos",
		"hadoop.security.auth_to_local":             "DEFAULT",
		"hadoop.rpc.protection":                     "authentication,integrity,privacy",
		"hadoop.security.key.provider.path":         "jceks://file" + c.path("keys.jceks"),
		"dfs.block.access.token.enable":             "true",
		"dfs.data.transfer.protection":              "privacy",
		"dfs.encrypt.data.transfer.cipher.suites":   "AES/CTR/NoPadding",
		"dfs.web.authentication.kerberos.principal": webPrincipal,
		"dfs.web.authentication.kerberos.keytab":    c.path("web.keytab"),
		"ignore.secure.ports.for.testing":           "true", // or the web pages would need certificates
	}
	for _, role := range []string{"namenode", "datanode"} {
		properties["dfs."+role+".kerberos.principal"] = serverPrincipal
		properties["dfs."+role+".keytab.file"] = c.path("server.keytab")
	}
	for id := range strings.SplitSeq(properties["dfs.ha.namenodes.secure"], ",") {
		properties["dfs.namenode.rpc-address.secure."+id] = FreeAddress()
		properties["dfs.namenode.http-address.secure."+id] = FreeAddress()
	}
	return properties
}

func (c *SecureCluster) format() error {
	if err := c.configure(c.properties()); err != nil {
		return err
	}
	c.NameNodes = []*Server{c.nameNode("nn0"), c.nameNode("nn1")}
	c.DataNodes = []*Server{c.dataNode(1)}
	makeKey := c.daemon("key", "successfully created", "key", "create", EncryptionKey)
	if err := inParallel(c.formatter("nn0").runOnce, makeKey.runOnce); err != nil {
		return err
	}
	return os.CopyFS(c.path("nn1"), os.DirFS(c.path("nn0")))
}

// activate makes the NameNode at c.active the active one.
func (c *SecureCluster) activate() error {
	program, err := c.program()
	if err != nil {
		return err
	}
	command := exec.Command(program, "haadmin", "-transitionToActive", "--forceactive", c.NameNodes[c.active].name)
	command.Env = append(os.Environ(), c.env...)
	return run(command)
}

// FailOver kills the active NameNode and makes the other one active. The killed
// one comes back as the standby when the test ends.
func (c *SecureCluster) FailOver(t testing.TB) {
	t.Helper()
	c.NameNodes[c.active].Kill(t)
	c.active = 1 - c.active
	must(t, c.activate())
}
