package compress

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"testing"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zstd"

	"github.com/rddbatch/rddbatch/internal/memory"
)

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// checkCharged compares what a stream in mid-flow has reserved with what it holds.
func checkCharged(t *testing.T, what string, start func(context.Context) io.Closer) {
	budget := memory.NewBudget(1 << 30)
	before := liveHeap()
	stream := start(memory.WithAccount(t.Context(), budget.Open(1<<30)))
	charged, _ := budget.Used()
	held := liveHeap() - before
	t.Logf("%s holds %d KB, and reserved %d KB", what, held>>10, charged>>10)
	if held > charged {
		t.Errorf("%s has reserved too little", what)
	}
	stream.Close()
	if left, _ := budget.Used(); left != 0 {
		t.Errorf("%s left %d bytes reserved", what, left)
	}
}

func TestStreamsReserveTheirMemory(t *testing.T) {
	plain := sampleText(1200 << 10)
	for _, c := range codecs {
		checkCharged(t, c.Name+"'s encoder", func(ctx context.Context) io.Closer {
			w := c.NewTaskWriter(ctx, io.Discard)
			must(w.Write(plain))
			return w
		})
		var stored bytes.Buffer
		switch c.Name { // other programs use more than we do
		case "bzip2":
			writeAll(t, must(bzip2.NewWriter(&stored, &bzip2.WriterConfig{Level: bzip2.BestCompression})), plain)
		case "zstd":
			writeAll(t, must(zstd.NewWriter(&stored, zstd.WithWindowSize(16<<20), zstd.WithEncoderConcurrency(1))), plain)
		default:
			writeAll(t, c.NewWriter(&stored), plain)
		}
		checkCharged(t, c.Name+"'s decoder", func(ctx context.Context) io.Closer {
			r := c.newReader(memory.From(ctx), &stored)
			must(io.CopyN(io.Discard, r, 1<<20))
			return r
		})
	}
	runtime.KeepAlive(plain)
}
