package streaming

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sink"
)

// collectSideFiles calls keep with each file that the scripts have left in
// mapreduce_task_output_dir.
func (a *attempt) collectSideFiles(keep func(name string, contents io.Reader) error) error {
	if a.sideDir == "" {
		return nil
	}
	return filepath.WalkDir(a.sideDir, func(path string, _ fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		info, statErr := os.Stat(path)
		if err = cmp.Or(err, statErr); err != nil || !info.Mode().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return keep(strings.TrimPrefix(path, a.sideDir+"/"), file)
	})
}

// A sideFileSender sends the side files of a map that has no output of its own
// through the shuffle, so that exactly one attempt's arrive. A key is the map's
// number and the file's name, and its values are the contents.
type sideFileSender struct {
	writer            *shuffle.Writer
	partition, number int
}

func (s sideFileSender) send(name string, contents io.Reader) error {
	var key shuffle.Batch
	key.Extend(fmt.Append(nil, s.number, "/", name))
	for chunk := make([]byte, 64<<10); ; {
		n, readErr := contents.Read(chunk)
		value := shuffle.Batch{Data: chunk, Bounds: []uint32{0, uint32(n)}}
		if err := s.writer.WriteTo([]uint32{uint32(s.partition)}, &key, &value); err != nil || readErr == io.EOF {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}

func receiveSideFiles(r *shuffle.Reader, files *sink.Attempt) error {
	for more := r.Next(); more; {
		key := bytes.Clone(r.Key())
		_, name, _ := strings.Cut(string(key), "/")
		file, err := files.CreateRaw(name)
		if err != nil {
			return err
		}
		for ; more && err == nil && bytes.Equal(r.Key(), key); more = r.Next() {
			_, err = file.Write(r.Value())
		}
		if err = cmp.Or(err, file.Close()); err != nil {
			return err
		}
	}
	return r.Err()
}
