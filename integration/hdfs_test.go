package integration

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	library "github.com/colinmarc/hdfs/v2"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/hdfs"
	"github.com/rddbatch/rddbatch/source/storetest"
)

func TestHDFSContract(t *testing.T) {
	cluster := testbed.HDFS(t)
	storetest.Run(t, cluster.Store(t, map[string]string{"dfs.blocksize": "1m"}), cluster.Dir(t))
}

// The library's Seek confuses offsets in the file with offsets in a block.
func TestHDFSRangesInSmallBlocks(t *testing.T) {
	cluster := testbed.HDFS(t)
	store := cluster.Store(t, map[string]string{"dfs.blocksize": "4096"})
	data := seededBytes(1, 50_001)
	file := storeFile(t, store, cluster.Dir(t)+"/f", data)
	random := rand.New(rand.NewPCG(1, 1))
	for range 150 {
		offset := random.Int64N(file.Size)
		length := random.Int64N(min(file.Size-offset, 10_000) + 1)
		r, err := store.Open(t.Context(), file, offset, length)
		noError(t, err)
		if err := iotest.TestReader(r, data[offset:offset+length]); err != nil {
			t.Fatalf("%d bytes from %d: %.200v", length, offset, err)
		}
		noError(t, r.Close())
	}
}

func TestHDFSAgreesWithHadoop(t *testing.T) {
	cluster := testbed.OwnHDFS(t)
	store := cluster.Store(t, map[string]string{"dfs.blocksize": "64k", "fs.permissions.umask-mode": "027"})
	dir := cluster.Dir(t)
	data := seededBytes(2, 12<<16+5)
	storeFile(t, store, dir+"/new/f", data)
	file := awaitReplicas(t, store, dir+"/new/f", 2)

	if cluster.Hadoop(t, "fs", "-cat", file.Path) != string(data) {
		t.Error("Hadoop reads other bytes than were written")
	}
	listed, err := store.List(t.Context(), dir+"/new")
	noError(t, err)
	want := fsckBlocks(cluster.Hadoop(t, "fsck", file.Path, "-files", "-blocks", "-racks"))
	for _, file := range []source.File{file, listed[0]} {
		if got := blockLines(file); len(got) != 13 || !slices.Equal(got, want) {
			t.Errorf("blocks:\n%s\nfsck says:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
	for _, block := range file.Blocks {
		for _, replica := range block.Replicas {
			number := 1 + slices.IndexFunc(cluster.DataNodes, func(node *testbed.Server) bool { return node.Host == replica.Host })
			if replica.Rack != fmt.Sprint("/rack", number) {
				t.Errorf("%+v is not one of the DataNodes", replica)
			}
		}
	}
	info, err := libraryClient(t, cluster).Stat(file.Path)
	if noError(t, err); info.Mode().Perm() != 0o640 {
		t.Errorf("the umask gave the mode %v", info.Mode())
	}
}

// fsckBlocks returns the offset, length and racks of each block in fsck's report.
func fsckBlocks(report string) (lines []string) {
	offset := 0
	for _, match := range regexp.MustCompile(`len=(\d+) .*\[(.*)\]`).FindAllStringSubmatch(report, -1) {
		racks := regexp.MustCompile(`/rack\d`).FindAllString(match[2], -1)
		slices.Sort(racks)
		var length int
		_, _ = fmt.Sscan(match[1], &length)
		lines = append(lines, fmt.Sprint(offset, length, racks))
		offset += length
	}
	return lines
}

func blockLines(file source.File) (lines []string) {
	for _, block := range file.Blocks {
		var racks []string
		for _, replica := range block.Replicas {
			racks = append(racks, replica.Rack)
		}
		slices.Sort(racks)
		lines = append(lines, fmt.Sprint(block.Offset, block.Length, racks))
	}
	return lines
}

func TestHDFSListsPastOnePage(t *testing.T) {
	cluster := testbed.HDFS(t)
	store, dir, client := cluster.Store(t, nil), cluster.Dir(t), libraryClient(t, cluster)
	var want []string
	for i := range 1010 {
		want = append(want, fmt.Sprintf("%s/%c%04d", dir, []rune("aé")[i%2], i))
		noError(t, client.Mkdir(want[i], 0o755))
	}
	slices.Sort(want)
	files, err := store.List(t.Context(), dir)
	noError(t, err)
	if !slices.EqualFunc(files, want, func(file source.File, path string) bool { return file.Path == path }) {
		t.Errorf("listed %d entries, not the %d in order", len(files), len(want))
	}
}

func TestHDFSRenameNeverOverwrites(t *testing.T) {
	cluster := testbed.HDFS(t)
	store, dir := cluster.Store(t, nil), cluster.Dir(t)
	for _, name := range []string{"/file", "/other", "/full/x", "/tree/x"} {
		storeFile(t, store, dir+name, []byte(name))
	}
	noError(t, store.MkdirAll(t.Context(), dir+"/empty"))
	for _, from := range []string{"/other", "/tree"} {
		for _, to := range []string{"/file", "/full", "/empty"} {
			if err := store.Rename(t.Context(), dir+from, dir+to); !errors.Is(err, fs.ErrExist) {
				t.Errorf("%s to %s: got %v, want ErrExist", from, to, err)
			}
		}
	}
	for from, to := range map[string]string{"/none": "/new", "/file": "/no/folder"} {
		if err := store.Rename(t.Context(), dir+from, dir+to); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s to %s: got %v, want ErrNotExist", from, to, err)
		}
	}
	if _, err := store.Stat(t.Context(), dir+"/file/below"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a path below a file: got %v, want ErrNotExist", err)
	}
	noError(t, store.Rename(t.Context(), dir+"/tree", dir+"/moved"))
	expectStored(t, store, dir+"/moved/x", []byte("/tree/x"))
}

func TestHDFSReadsAFileThatIsStillOpen(t *testing.T) {
	cluster := testbed.HDFS(t)
	store, path := cluster.Store(t, nil), cluster.Dir(t)+"/log"
	w, err := patientLibraryClient(t, store).CreateFile(path, 2, 4096, 0o644)
	noError(t, err)
	data := seededBytes(3, 10_000)
	expectStored(t, store, path, nil)
	_, err = w.Write(nil) // a block that no DataNode has heard of
	noError(t, err)
	expectStored(t, store, path, nil)

	written := 0
	for _, size := range []int{700, 5000, len(data)} {
		before, err := store.Stat(t.Context(), path)
		noError(t, err)
		_, err = w.Write(data[written:size])
		noError(t, errors.Join(err, w.Sync()))
		written = size
		expectStored(t, store, path, data[:size])
		if _, err := store.Open(t.Context(), before, 0, 1); !errors.Is(err, source.ErrChanged) {
			t.Errorf("opening a file that has grown to %d bytes: got %v, want ErrChanged", size, err)
		}
	}
}

func TestHDFSRefusesErasureCoding(t *testing.T) {
	cluster := testbed.OwnHDFS(t)
	store, dir := cluster.Store(t, nil), cluster.Dir(t)
	local := filepath.Join(t.TempDir(), "striped")
	noError(t, os.WriteFile(local, seededBytes(4, 3<<20), 0o600))
	noError(t, store.MkdirAll(t.Context(), dir+"/plain"))
	cluster.Hadoop(t, "ec", "-setPolicy", "-path", dir)
	cluster.Hadoop(t, "ec", "-setPolicy", "-replicate", "-path", dir+"/plain")
	cluster.Hadoop(t, "fs", "-put", local, dir)

	file, err := store.Stat(t.Context(), dir+"/striped")
	noError(t, err)
	_, openErr := store.Open(t.Context(), file, 0, 1)
	_, replaceErr := store.Create(t.Context(), file.Path)
	_, createErr := store.Create(t.Context(), dir+"/a/b/c")
	for _, err := range []error{openErr, replaceErr, createErr, store.MkdirAll(t.Context(), dir+"/a")} {
		expectPermanent(t, err, cluster.URL(dir), "erasure coding", "XOR-2-1-1024k")
	}
	if after, err := store.Stat(t.Context(), file.Path); err != nil || after.Version != file.Version {
		t.Errorf("the refused Create touched the file: %v", err)
	}
	storeFile(t, store, dir+"/plain/f", []byte("replicated"))
	expectStored(t, store, dir+"/plain/f", []byte("replicated"))
}

func TestHDFSErrorsSayWhatToDo(t *testing.T) {
	cluster := testbed.OwnHDFS(t)
	store, dir := cluster.Store(t, map[string]string{"fs.permissions.umask-mode": "077"}), cluster.Dir(t)
	private := storeFile(t, store, dir+"/private", []byte("x"))

	t.Run("denied", func(t *testing.T) {
		t.Setenv("HADOOP_USER_NAME", "stranger")
		_, err := cluster.Store(t, nil).Open(t.Context(), private, 0, 1)
		expectPermanent(t, err, cluster.URL(private.Path), "user=stranger", "ask the owner")
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%v is not ErrPermission", err)
		}
	})
	t.Run("quota", func(t *testing.T) {
		cluster.Hadoop(t, "dfsadmin", "-setSpaceQuota", "1m", dir)
		err := tryStoreFile(t, store, dir+"/big", []byte("a block is reserved whole"))
		expectPermanent(t, err, cluster.URL(dir+"/big"), "have the quota raised")
		if !errors.Is(err, syscall.EDQUOT) {
			t.Errorf("%v is not EDQUOT", err)
		}
		if _, err := store.Stat(t.Context(), dir+"/big"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the failed file is still there: %v", err)
		}
	})
}

// libraryClient reaches HDFS without our store.
func libraryClient(t *testing.T, cluster *testbed.Cluster) *library.Client {
	t.Helper()
	client, err := library.New(cluster.Authority)
	noError(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

// patientLibraryClient has a store make its calls to the NameNode. That refuses a file's
// third block until the first has been reported, and the library would not ask again.
func patientLibraryClient(t *testing.T, store *hdfs.Store) *library.Client {
	t.Helper()
	client, err := library.NewClient(library.ClientOptions{
		Addresses: []string{"relay"}, User: conf.UserName(),
		NamenodeDialFunc: func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			go rpc.Relay(far, func(method string, request wire.Message) ([]byte, error) {
				return store.Call(t.Context(), method, request)
			})
			return near, nil
		},
	})
	noError(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func seededBytes(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func tryStoreFile(t *testing.T, store source.Store, path string, data []byte) error {
	w, err := store.Create(t.Context(), path)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Close()
}

func storeFile(t *testing.T, store source.Store, path string, data []byte) source.File {
	t.Helper()
	noError(t, tryStoreFile(t, store, path, data))
	file, err := store.Stat(t.Context(), path)
	noError(t, err)
	return file
}

// awaitReplicas describes a file once the NameNode knows so many replicas of each block.
// A file closes when one is reported, and the rest are reported in the background.
func awaitReplicas(t *testing.T, store source.Store, path string, count int) (file source.File) {
	t.Helper()
	eventually(t, "every replica is reported", func() bool {
		var err error
		file, err = store.Stat(t.Context(), path)
		noError(t, err)
		return !slices.ContainsFunc(file.Blocks, func(block source.Block) bool { return len(block.Replicas) != count })
	})
	return file
}

func expectStored(t *testing.T, store source.Store, path string, want []byte) {
	t.Helper()
	file, err := store.Stat(t.Context(), path)
	noError(t, err)
	r, err := store.Open(t.Context(), file, 0, file.Size)
	noError(t, err)
	defer r.Close()
	if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: read %d bytes with error %v, want another %d", path, len(got), err, len(want))
	}
}

// expectPermanent checks for a one-line error that holds all the phrases.
func expectPermanent(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if !retry.IsPermanent(err) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want a permanent error of one line", err)
	}
	t.Log(err)
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q does not say %q", err, phrase)
		}
	}
}
