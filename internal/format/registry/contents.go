package registry

import (
	"context"
	"errors"
	"io"
	"regexp"
	"sync"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/source"
)

// Head returns the first bytes of a file, once it is decompressed, in the memory
// of buffer. They are the whole file if they do not fill it.
func Head(ctx context.Context, store source.Store, file source.File, buffer []byte) ([]byte, error) {
	r := compress.OpenRange(ctx, store, file, 0, file.Size)
	defer r.Close()
	for n := 0; n < len(buffer); {
		read, err := r.Read(buffer[n:])
		if n += read; errors.Is(err, io.EOF) {
			return buffer[:n], nil
		} else if err != nil {
			return nil, err
		}
	}
	return buffer, nil
}

var magic = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?P<parquet>PAR1[\x00-\x08\x15\x16])|(?P<avro>Obj\x01)|(?P<sequence>SEQ[\x01-\x06]))`)
})

// ByContents returns the binary format that a file's head shows, or nil. Hive and
// MapReduce give their files no suffix.
func ByContents(head []byte) *Kind {
	if found := magic().FindSubmatch(head); found != nil {
		for _, kind := range kinds {
			if group := magic().SubexpIndex(kind.Name); group > 0 && found[group] != nil {
				return kind
			}
		}
	}
	return nil
}
