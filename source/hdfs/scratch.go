package hdfs

import (
	"context"
	"io"
	"sync"

	"github.com/rddbatch/rddbatch/source"
)

// scratchReplicas outlast the loss of one node.
const scratchReplicas = 2

// CreateScratch is Create for a file that can be made again if it is lost, and so
// has few replicas, and does not wait for the DataNodes' disks.
func (s *Store) CreateScratch(ctx context.Context, name string) (source.Writer, error) {
	return s.create(&writer{store: s, ctx: ctx, path: name, isScratch: true})
}

// OpenScratch is Open for a file that never changes, and of which many ranges are
// read. It asks the NameNode only for the first, and after a fault.
func (s *Store) OpenScratch(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	return s.open(&reader{store: s, ctx: ctx, file: file, isScratch: true}, offset, length)
}

// locateScratch locates all of a file, so that the answers suit any range.
func (r *reader) locateScratch() (*locatedFile, error) {
	if r.opens++; r.opens > 1 {
		r.store.memo.clear() // the blocks may have moved, or their tokens expired
	}
	return r.store.locate(context.WithValue(r.ctx, memoKey{}, true), r.file.Path, 0, r.file.Size)
}

// memoKey marks a context whose calls may be answered from the memo.
type memoKey struct{}

// largestMemo is in bytes. It holds the answers for about 100,000 files.
const largestMemo = 64 << 20

// A memo keeps the NameNode's answers.
type memo struct {
	mu      sync.Mutex
	answers map[string][]byte
	size    int
}

func (m *memo) recall(question string, ask func() ([]byte, error)) (answer []byte, err error) {
	m.mu.Lock()
	answer, known := m.answers[question]
	m.mu.Unlock()
	if known {
		return answer, nil
	}
	if answer, err = ask(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size += len(question) + len(answer); m.answers == nil || m.size > largestMemo {
		m.answers, m.size = map[string][]byte{}, 0
	}
	m.answers[question] = answer
	return answer, nil
}

func (m *memo) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers = nil
}
