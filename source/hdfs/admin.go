package hdfs

import "context"

// Call makes one call of Hadoop's ClientProtocol, such as setReplication, for
// what the store has no method for. The request and the response are encoded
// protocol buffers. It logs in, fails over and retries as every other call does.
func (s *Store) Call(ctx context.Context, method string, request []byte) (response []byte, err error) {
	response, err = s.call(ctx, method, request)
	return response, explain(err)
}

// Statuses returns what the NameNode says of each child of dir, as an encoded
// HdfsFileStatusProto. It leaves out the blocks, and so is much cheaper than [Store.List].
func (s *Store) Statuses(ctx context.Context, dir string) (children [][]byte, err error) {
	err = s.eachChild(ctx, dir, false, func(child entry) error {
		children = append(children, child.encoded)
		return nil
	})
	return children, explain(err)
}

// Status is like [Store.Statuses], for the file or folder at path itself.
func (s *Store) Status(ctx context.Context, path string) ([]byte, error) {
	encoded, err := s.lookUp(ctx, "getFileInfo", about(path))
	return encoded, explain(err)
}
