package exec

import (
	"context"
	"encoding/binary"
	"io"
	"testing"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/local"
)

// countingStore is the local store, and its own resolver.
type countingStore struct {
	local.Store
	requests, bytes int64
}

func (s *countingStore) Resolve(_ context.Context, url string) (source.Store, string, error) {
	return s, url, nil
}

func (s *countingStore) Open(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	s.requests, s.bytes = s.requests+1, s.bytes+length
	return s.Store.Open(ctx, file, offset, length)
}

func TestAPartitionTakesFewRequests(t *testing.T) {
	const records, partitions = 200_000, 4
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	account := memory.NewBudget(256 << 20).Open(256 << 20)
	defer account.Close()
	ctx, store := memory.WithAccount(t.Context(), account), new(countingStore)
	spec, disk := &shuffle.Spec{Partitions: partitions, Buckets: 64}, shuffle.NewDisk(t.TempDir())
	var keys shuffle.Batch
	for i := range uint64(records) {
		keys.Extend(binary.BigEndian.AppendUint64(keys.Data, i))
	}
	w := shuffle.NewWriter(ctx, disk, spec)
	check(w.Write(&keys, nil))
	output, err := w.Close()
	check(err)
	defer output.Free()
	shared := folder{store, t.TempDir()}
	exported, err := shared.export(ctx, output)
	check(err)

	read := 0
	for partition := range partitions {
		outputs, err := shared.open(ctx, []*Exported{exported}, partitions)
		check(err)
		r := shuffle.NewReader(ctx, disk, spec, partition, outputs)
		for r.Next() {
			read++
		}
		check(r.Err())
		r.Close()
	}
	if read != records || store.requests > 2*partitions || store.bytes > exported.File.Size*3/2 {
		t.Errorf("read %d records in %d requests, for %d bytes of %d", read, store.requests, store.bytes, exported.File.Size)
	}
}
