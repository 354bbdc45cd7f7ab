package hdfs

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
)

func TestNamenodeAddresses(t *testing.T) {
	site := conf.Config{
		"fs.defaultFS":                     "hdfs://ha/",
		"dfs.ha.namenodes.ha":              "a, b",
		"dfs.namenode.rpc-address.ha.a":    "one:1",
		"dfs.namenode.rpc-address.ha.b":    " ${second} ",
		"dfs.namenode.rpc-address.federal": "three:3",
		"second":                           "two",
	}
	for authority, want := range map[string][]string{
		"": {"one:1", "two:8020"}, "ha": {"one:1", "two:8020"}, "federal": {"three:3"},
		"host": {"host:8020"}, "host:9": {"host:9"}, "[::1]": {"[::1]:8020"},
	} {
		if s, err := readSettings(site, authority, nil); err != nil || !slices.Equal(s.namenode.Addresses, want) {
			t.Errorf("%q: got %q, %v, want %q", authority, s.namenode.Addresses, err, want)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, site := range map[string]conf.Config{
		"fs.defaultFS is not set":         {},
		"viewfs://all, which is not":      {"fs.defaultFS": "viewfs://all"},
		"viewfs mount table":              {"fs.defaultFS": "hdfs://h", "fs.hdfs.impl": "ViewDistributedFileSystem", "fs.viewfs.mounttable.h.link./a": "hdfs://g/b"},
		"dfs.namenode.rpc-address.h.a":    {"fs.defaultFS": "hdfs://h", "dfs.ha.namenodes.h": "a"},
		"dfs.blocksize":                   {"fs.defaultFS": "hdfs://h", "dfs.blocksize": "big"},
		"fs.permissions.umask-mode":       {"fs.defaultFS": "hdfs://h", "fs.permissions.umask-mode": "u+q"},
		"dfs.namenode.kerberos.principal": {"fs.defaultFS": "hdfs://h", "hadoop.security.authentication": "KERBEROS"},
		"hadoop.rpc.protection":           {"fs.defaultFS": "hdfs://h", "hadoop.security.authentication": "kerberos", "dfs.namenode.kerberos.principal": "nn/h", "hadoop.rpc.protection": "secret"},
	} {
		if _, err := readSettings(site, "", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSizesAndUmasks(t *testing.T) {
	for text, want := range map[string]int64{"512": 512, "64k": 64 << 10, "128M": 128 << 20, "": 0} {
		if p := (properties{Config: conf.Config{"n": text}}); p.number("n") != want || p.err != nil {
			t.Errorf("%q is not %d: %v", text, want, p.err)
		}
	}
	for text, want := range map[string]fs.FileMode{"022": 0o022, "0077": 0o077, "u=rwx,g=rx,o=": 0o027, "a=r,ug=w": 0o113} {
		if got, err := parseUmask(text); got != want || err != nil {
			t.Errorf("%q: got %o, %v, want %o", text, got, err, want)
		}
	}
}
