package hdfs

import (
	"context"
	"io"
)

// Call makes one call of Hadoop's ClientProtocol, such as setReplication, for
// what the store has no method for. The request and the response are encoded
// protocol buffers. It logs in, fails over and retries as every other call does.
func (s *Store) Call(ctx context.Context, method string, request []byte) (response []byte, err error) {
	response, err = s.call(ctx, method, request)
	return response, explain(err)
}

// Append adds the contents of r to a file that exists. It is not retried, and
// after a failure the file may have gained some of them.
func (s *Store) Append(ctx context.Context, path string, r io.Reader) error {
	status, err := s.status(ctx, path)
	if err == nil {
		err = checkLayout(status)
	}
	if err == nil {
		err = (&writer{store: s, ctx: ctx, path: path}).append(r)
	}
	return s.fail("append", path, err)
}

func (w *writer) append(r io.Reader) (err error) {
	if w.session, err = w.store.newSession(w.ctx, w.call); err != nil {
		return err
	}
	defer w.endSession()
	if w.file, err = w.session.client.Append(w.path); err != nil {
		return w.check(err)
	}
	_, copyErr := io.Copy(w, r)
	if w.session == nil {
		return w.err
	}
	// The file is closed even if r failed, or nobody could append for a minute.
	if err := w.finish(); err != nil {
		return err
	}
	return copyErr
}
