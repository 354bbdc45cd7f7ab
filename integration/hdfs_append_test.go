package integration

import (
	"bytes"
	"testing"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/source/hdfs"
)

// blockLengths returns the length of each block of a file, by its id and generation stamp.
func blockLengths(t *testing.T, store *hdfs.Store, path string) map[[2]uint64]uint64 {
	t.Helper()
	response, err := store.Call(t.Context(), "getBlockLocations", wire.Message{}.Text(1, path).Uint(2, 0).Uint(3, 1<<40))
	noError(t, err)
	located, err := wire.Parse(response, 1)
	noError(t, err)
	lengths := map[[2]uint64]uint64{}
	for _, encoded := range located.Repeated(2) {
		block, err := wire.Parse(encoded, 1)
		noError(t, err)
		lengths[[2]uint64{block.Uint(2), block.Uint(3)}] = block.Uint(4)
	}
	return lengths
}

// appendInSteps fills an empty file, and checks that no block grows under one stamp, by which alone
// the NameNode can tell a replica that missed an append. It returns how many blocks the file ends with.
func appendInSteps(t *testing.T, cluster *testbed.Cluster, store *hdfs.Store, path string) int {
	data, size := seededBytes(9, 10_000), 0
	for _, step := range []int{0, 700, 1, 0, 3395, 0, 100, 5804} { // the fifth fills 4 KB
		before := blockLengths(t, store, path)
		noError(t, store.Append(t.Context(), path, bytes.NewReader(data[size:size+step])))
		size += step
		expectStored(t, store, path, data[:size])
		for block, length := range blockLengths(t, store, path) {
			if earlier, ok := before[block]; ok && earlier != length {
				t.Errorf("the block %v has grown from %d to %d bytes", block, earlier, length)
			}
		}
	}
	if cluster.Hadoop(t, "fs", "-cat", path) != string(data) {
		t.Error("Hadoop reads other bytes than were appended")
	}
	return len(blockLengths(t, store, path))
}

func TestHDFSAppendsUnderANewStamp(t *testing.T) {
	cluster := testbed.HDFS(t)
	// Of several replicas, one may be reported only after the next append has begun.
	path := cluster.Dir(t) + "/log"
	storeFile(t, cluster.Store(t, map[string]string{"dfs.blocksize": "4096", "dfs.replication": "1"}), path, nil)
	if blocks := appendInSteps(t, cluster, cluster.Store(t, nil), path); blocks != 3 { // the file's own block size holds
		t.Errorf("the file has %d blocks", blocks)
	}
}

func TestKerberosAppendsInNewBlocks(t *testing.T) {
	cluster := testbed.SecureHDFS(t)
	path := cluster.Dir(t) + "/log"
	store := cluster.Store(t, map[string]string{"dfs.blocksize": "4096"})
	storeFile(t, store, path, nil)
	if blocks := appendInSteps(t, cluster.Cluster, store, path); blocks != 6 {
		t.Errorf("the file has %d blocks", blocks)
	}
}
