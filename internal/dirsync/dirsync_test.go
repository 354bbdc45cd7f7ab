package dirsync

import (
	"errors"
	"syscall"
	"testing"
)

func TestABatchPostponesTheSyncAndKeepsItsError(t *testing.T) {
	const unopenable = "/dev/null/folder"
	if err := Sync(t.Context(), unopenable); !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("without a batch: got %v", err)
	}
	var b Batch
	ctx := b.Gather(t.Context())
	if err := errors.Join(Sync(ctx, t.TempDir()), Sync(ctx, unopenable), Sync(Skip(ctx), unopenable)); err != nil {
		t.Errorf("with one: got %v", err)
	}
	if err := b.Flush(); !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("flushing: got %v", err)
	}
	if err := b.Flush(); err != nil {
		t.Errorf("flushing again: got %v", err)
	}
}
