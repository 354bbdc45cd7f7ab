package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/hadoop/kerberos"
	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
)

const (
	defaultPort = "8020"

	// A NameNode that refuses connections is given up after 20 s, and a silent
	// one after two timeouts.
	defaultPatience        = 20 * time.Second
	defaultNamenodeTimeout = 12 * time.Second
	defaultDatanodeTimeout = 30 * time.Second
)

// settings are what the store takes from Hadoop's configuration.
type settings struct {
	authority string
	namenode  rpc.Options
	failsOver bool // whether authority is a nameservice with standbys

	datanodeTimeout     time.Duration
	useDatanodeHostname bool
	transferProtection  string // or "" if DataNodes expect no SASL
	encryptTransfer     bool

	// blockSize and replication are the NameNode's unless they are configured.
	blockSize   int64
	replication int
	umask       fs.FileMode
}

func readSettings(site conf.Config, authority string, identity *kerberos.Identity) (s settings, err error) {
	if s.authority = authority; authority == "" {
		if s.authority, err = defaultAuthority(site); err != nil {
			return s, err
		}
	}
	p := properties{Config: site}
	s.namenode = rpc.Options{
		Name:      "NameNode",
		Protocol:  "org.apache.hadoop.hdfs.protocol.ClientProtocol",
		Addresses: p.namenodes(s.authority),
		User:      conf.UserName(),
		Timeout:   p.millis("ipc.client.rpc-timeout.ms", defaultNamenodeTimeout),
		Patience:  p.millis("rddbatch.hdfs.patience.ms", defaultPatience),
	}
	if site.UsesKerberos() {
		s.namenode.Kerberos = &rpc.Kerberos{Identity: identity, Server: p.serverPrincipal(), Protection: p.protection("hadoop.rpc.protection")}
		if key := "dfs.data.transfer.protection"; site.Get(key) != "" {
			s.transferProtection = p.protection(key).String()
		}
	}
	s.failsOver = site.Get("dfs.ha.namenodes."+s.authority) != ""
	s.datanodeTimeout = p.millis("dfs.client.socket-timeout", defaultDatanodeTimeout)
	s.useDatanodeHostname = site.Bool("dfs.client.use.datanode.hostname")
	s.blockSize = p.number("dfs.blocksize")
	s.replication = int(p.number("dfs.replication"))
	s.umask = p.umask("fs.permissions.umask-mode")
	return s, p.err
}

func defaultAuthority(site conf.Config) (string, error) {
	url := site.DefaultFS()
	scheme, rest, _ := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	switch {
	case url == "":
		return "", fmt.Errorf("fs.defaultFS is not set in %s; set HADOOP_CONF_DIR, or write hdfs://HOST:PORT/PATH", conf.Dir())
	case !strings.EqualFold(scheme, "hdfs") || authority == "":
		return "", fmt.Errorf("fs.defaultFS is %s, which is not an HDFS namespace; write hdfs://NAMESERVICE/PATH or hdfs://HOST:PORT/PATH", url)
	}
	return authority, nil
}

// properties parses values and keeps the first error.
type properties struct {
	conf.Config
	err error
}

func (p *properties) reject(key, want string) {
	p.err = cmp.Or(p.err, fmt.Errorf("%s is %q; it must be %s", key, p.Get(key), want))
}

func (p *properties) namenodes(authority string) (addresses []string) {
	if p.hasMountTable(authority) {
		p.err = fmt.Errorf("%s is a viewfs mount table, which is not supported; name the nameservice that holds the path", authority)
	}
	key := "dfs.namenode.rpc-address." + authority
	for _, id := range p.List("dfs.ha.namenodes." + authority) {
		if p.Get(key+"."+id) == "" {
			p.reject(key+"."+id, "the HOST:PORT of a NameNode")
		}
		addresses = append(addresses, withPort(p.Get(key+"."+id)))
	}
	if addresses == nil {
		return []string{withPort(cmp.Or(p.Get(key), authority))}
	}
	return addresses
}

// hasMountTable reports whether Hadoop itself would send hdfs://authority
// through viewfs, and so to paths other than the ones that we would use.
func (p *properties) hasMountTable(authority string) bool {
	if !strings.Contains(p.Get("fs.hdfs.impl"), "View") {
		return false
	}
	host, _, _ := net.SplitHostPort(withPort(authority))
	for key := range p.Config {
		if strings.HasPrefix(key, "fs.viewfs.mounttable."+host+".link.") {
			return true
		}
	}
	return false
}

func withPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), defaultPort)
}

func (p *properties) serverPrincipal() string {
	const key = "dfs.namenode.kerberos.principal"
	principal := cmp.Or(p.Get(key+".pattern"), p.Get(key))
	if principal == "" {
		p.reject(key, "the NameNode's principal, such as nn/_HOST@EXAMPLE.COM")
	}
	return principal
}

func (p *properties) protection(key string) rpc.Protection {
	level, err := rpc.WeakestProtection(p.List(key))
	if err != nil {
		p.err = cmp.Or(p.err, fmt.Errorf("%s: %w", key, err))
	}
	return level
}

// number parses a count with one of Hadoop's binary suffixes, such as 128m. It
// returns 0 for a property that is not set.
func (p *properties) number(key string) int64 {
	text := strings.ToLower(cmp.Or(p.Get(key), "0"))
	shift := 10 * (1 + strings.IndexByte("kmgt", text[len(text)-1]))
	if shift > 0 {
		text = text[:len(text)-1]
	}
	n, err := strconv.ParseUint(text, 10, 63-shift)
	if err != nil {
		p.reject(key, "a whole number")
		return 0
	}
	return int64(n << shift)
}

// millis returns fallback in place of 0 too, which to Hadoop means no timeout.
func (p *properties) millis(key string, fallback time.Duration) time.Duration {
	const longest = 1 << 31 // Hadoop keeps these in an int
	return cmp.Or(time.Duration(min(p.number(key), longest))*time.Millisecond, fallback)
}

func (p *properties) umask(key string) fs.FileMode {
	mask, err := parseUmask(cmp.Or(p.Get(key), "022"))
	if err != nil {
		p.reject(key, "like 022 or u=rwx,g=rx,o=")
	}
	return mask
}

func parseUmask(text string) (fs.FileMode, error) {
	if octal, err := strconv.ParseUint(text, 8, 9); err == nil {
		return fs.FileMode(octal), nil
	}
	bits := map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}
	mask := fs.ModePerm
	for clause := range strings.SplitSeq(text, ",") {
		classes, rights, found := strings.Cut(clause, "=")
		if !found || strings.Trim(classes, "ugoa") != "" || strings.Trim(rights, "rwx") != "" {
			return 0, errors.ErrUnsupported
		}
		for _, class := range classes {
			for _, right := range rights {
				mask &^= bits[class] & bits[right]
			}
		}
	}
	return mask, nil
}
