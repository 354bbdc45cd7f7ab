package conf

import (
	"cmp"
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/hadoop/kerberos"
)

// UserName returns the name by which Hadoop knows us without Kerberos.
func UserName() string {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return strconv.Itoa(os.Getuid())
}

// UsesKerberos reports whether the cluster requires a login.
func (c Config) UsesKerberos() bool {
	return strings.EqualFold(c.Get("hadoop.security.authentication"), "kerberos")
}

// DefaultFS returns the URI of the default file system, under its new name or its old.
func (c Config) DefaultFS() string { return cmp.Or(c.Get("fs.defaultFS"), c.Get("fs.default.name")) }

var hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`)

// Qualify returns what a path means to Hadoop's own commands. One without a
// scheme is on fs.defaultFS, where a relative one starts at the user's home. If
// that is the local disk, the path stays as it is.
func (c Config) Qualify(path string) string {
	system := strings.TrimSuffix(c.DefaultFS(), "/")
	if system == "" || system == "local" || strings.HasPrefix(system, "file:") || path == "" || hasScheme.MatchString(path) {
		return path
	}
	if !strings.Contains(system, ":/") {
		system = "hdfs://" + system
	}
	if strings.HasPrefix(path, "/") {
		return system + path
	}
	return system + c.Home() + "/" + path
}

// Home returns the path of the user's home folder on a cluster.
func (c Config) Home() string {
	var name string
	if c.UsesKerberos() {
		name = kerberos.ShortName()
	}
	return cmp.Or(c.Get("dfs.user.home.dir.prefix"), "/user") + "/" + cmp.Or(name, UserName())
}
