package integration

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/source/hdfs"
)

func TestKerberosLogin(t *testing.T) {
	cluster := testbed.SecureHDFS(t)
	dir := cluster.Dir(t)
	superuser := cluster.Store(t, map[string]string{"fs.permissions.umask-mode": "000"})
	noError(t, superuser.MkdirAll(t.Context(), dir+"/public"))
	data := seededBytes(7, 300_000)

	logins := map[string]string{"keytab": "KRB5_CLIENT_KTNAME=" + cluster.Keytab, "cache": "KRB5CCNAME=" + cluster.Kinit(t)}
	for name, login := range logins {
		for _, protection := range []string{"authentication", "integrity", "privacy"} {
			t.Run(name+" with "+protection, func(t *testing.T) {
				testbed.Setenv(t, login)
				store, err := hdfs.New(t.Context(), "", map[string]string{"hadoop.rpc.protection": protection, "dfs.blocksize": "128k"})
				noError(t, err)
				defer store.Close()
				path := dir + "/public/" + name + protection
				storeFile(t, store, path, data)
				expectStored(t, store, path, data)
				expectPermanent(t, tryStoreFile(t, store, dir+"/denied", nil), "user="+testbed.User)
			})
		}
	}
	if cluster.Hadoop(t, "fs", "-cat", dir+"/public/keytabprivacy") != string(data) {
		t.Error("Hadoop reads other bytes than were written")
	}
}

func TestKerberosReadsAFileThatIsStillOpen(t *testing.T) {
	cluster := testbed.SecureHDFS(t)
	store, path := cluster.Store(t, map[string]string{"dfs.blocksize": "1m"}), cluster.Dir(t)+"/open"
	w, err := store.Create(t.Context(), path)
	noError(t, err)
	defer w.Abort()
	data := seededBytes(8, 1<<20+1<<16+1) // all but the last byte is sent
	_, err = w.Write(data)
	noError(t, err)
	eventually(t, "the DataNode has what was sent", func() bool {
		file, err := store.Stat(t.Context(), path)
		noError(t, err)
		return file.Size >= int64(len(data)-1)
	})
	expectStored(t, store, path, data[:len(data)-1])
}

func TestKerberosFailuresSayWhatToDo(t *testing.T) {
	cluster := testbed.SecureHDFS(t)
	testbed.Setenv(t, cluster.Env()...)
	expired := cluster.ExpiredTickets(t)
	damaged := filepath.Join(t.TempDir(), "damaged")
	noError(t, os.WriteFile(damaged, []byte{5, 4, 0}, 0o600))

	for _, test := range []struct {
		name, env, key, value, want string
	}{
		{name: "expired ticket", env: "KRB5CCNAME=" + expired, want: "still valid; run kinit"},
		{name: "damaged cache", env: "KRB5CCNAME=" + damaged, want: "run kinit"},
		{name: "keyring", env: "KRB5CCNAME=KEYRING:persistent:1", want: "set KRB5CCNAME to a file"},
		{name: "no keytab", env: "KRB5_CLIENT_KTNAME=" + damaged + "-none", want: "cannot read the keytab"},
		{name: "damaged keytab", env: "KRB5_CLIENT_KTNAME=" + damaged, want: "keytab"},
		{name: "impostor", key: "dfs.namenode.kerberos.principal", value: "nn/_HOST@X", want: "but the configuration expects nn/_HOST"},
		{name: "simple login", key: "hadoop.security.authentication", value: "simple", want: "the cluster requires Kerberos"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.env != "" {
				testbed.Setenv(t, test.env)
			}
			_, err := hdfs.New(t.Context(), "", map[string]string{test.key: test.value})
			expectPermanent(t, err, test.want)
			if errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%v passes for a missing input", err)
			}
		})
	}
}

func TestKerberosRefusesEncryptionZones(t *testing.T) {
	cluster := testbed.SecureHDFS(t)
	store, dir := cluster.Store(t, nil), cluster.Dir(t)
	cluster.Hadoop(t, "crypto", "-createZone", "-keyName", testbed.EncryptionKey, "-path", dir)
	cluster.Hadoop(t, "fs", "-put", "kerberos_test.go", dir+"/secret")

	file, err := store.Stat(t.Context(), dir+"/secret")
	noError(t, err)
	_, err = store.Open(t.Context(), file, 0, file.Size)
	expectPermanent(t, err, cluster.URL(file.Path), "encryption zone")
	expectPermanent(t, tryStoreFile(t, store, dir+"/new/f", nil), "encryption zone")
}

func TestKerberosNameNodeFailover(t *testing.T) {
	cluster := testbed.SecureHDFS(t)
	store, dir := cluster.Store(t, map[string]string{"dfs.blocksize": "128k"}), cluster.Dir(t)
	data := seededBytes(9, 1<<20)
	w, err := store.Create(t.Context(), dir+"/f")
	noError(t, err)
	defer w.Abort()
	_, err = w.Write(data[:len(data)/2])
	noError(t, err)

	// Calls go on while one NameNode is dead and the other still a standby.
	during, stop := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	group.Go(func() {
		for ; during.Err() == nil; time.Sleep(20 * time.Millisecond) {
			if _, err := store.Stat(t.Context(), dir); err != nil {
				t.Error(err)
				return
			}
		}
	})
	cluster.FailOver(t)

	_, err = w.Write(data[len(data)/2:])
	noError(t, errors.Join(err, w.Close()))
	expectStored(t, store, dir+"/f", data)
}
