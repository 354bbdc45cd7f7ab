package compress

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// readStart reads up to n bytes as a task of a job with so many cores. It also returns the most memory that it took.
func readStart(t *testing.T, s *formattest.Store, n, cores int64) (plain []byte, peak int64, err error) {
	const share = 64 << 20
	budget := memory.NewBudget(cores * share)
	r := OpenRange(memory.WithAccount(t.Context(), budget.Open(share)), s, s.File, 0, s.File.Size)
	plain, err = io.ReadAll(io.LimitReader(r, n))
	r.Close()
	used, peak := budget.Used()
	if used != 0 || peak == 0 || peak > share/2 || largeStreams.Load() != 0 {
		t.Errorf("%s left %d of %d bytes in use, and %d streams", s.File.Path, used, peak, largeStreams.Load())
	}
	return plain, peak, err
}

func TestLargeFilesOnOneCoreAndOnSeveral(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer func(was int64) { spreadFrom = was }(spreadFrom)
	spreadFrom = aheadFrom
	const all = 1 << 30
	fault, part := errors.New("connection reset"), formattest.MixedBytes(rand.New(rand.NewPCG(1, 2)), 1<<20)
	for _, name := range []string{"f.gz", "f.zst"} {
		stream := encode(t, BySuffix(name), part)
		streams := aheadFrom/len(stream) + 2
		plain, stored := bytes.Repeat(part, streams), bytes.Repeat(stream, streams)
		damaged := slices.Clone(stored)
		damaged[len(damaged)-len(stream)/2] ^= 0x10
		var peaks []int64
		for _, cores := range []int64{1, 4} {
			s := formattest.NewStore(name, stored)
			for _, n := range []int64{1, int64(len(plain) / 2), all} {
				got, peak, err := readStart(t, s, n, cores)
				if peaks = append(peaks, peak); err != nil || !bytes.Equal(got, plain[:min(n, int64(len(plain)))]) {
					t.Errorf("%s on %d cores: read %d bytes of %d: %v", name, cores, len(got), n, err)
				}
			}
			s.FailAfter(s.File.Size-1000, fault)
			if _, _, err := readStart(t, s, all, cores); !errors.Is(err, fault) || retry.IsPermanent(err) {
				t.Errorf("%s on %d cores: a fault of the store gave %v", name, cores, err)
			}
			for _, bad := range [][]byte{damaged, stored[:len(stored)-1], stored[:len(stored)-1000], append(stored, "trailing"...)} {
				if _, _, err := readStart(t, formattest.NewStore(name, bad), all, cores); !errors.Is(err, ErrCorrupt) {
					t.Errorf("%s on %d cores: a bad file of %d bytes gave %v", name, cores, len(bad), err)
				}
			}
		}
		if _, library := BySuffix(name).newDecoder().(*gzipDecoder); !library && peaks[5] <= peaks[2] {
			t.Errorf("%s took no memory for other cores: %v", name, peaks)
		}
	}
}
