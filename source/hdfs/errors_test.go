package hdfs

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
)

func TestAFileDeletedInMidWriteDoesNotExist(t *testing.T) {
	for message, want := range map[string]bool{
		"BP-1-127.0.0.1-2:blk_1073742933_3100 does not exist.":                          true,
		"The file of BP-1-127.0.0.1-2:blk_1073742933_3100 does not exist or is deleted": true,
		"File /a could only be written to 0 of the 1 minReplication nodes.":             false,
	} {
		if err := explain(&rpc.RemoteError{Class: "java.io.IOException", Message: message}); errors.Is(err, fs.ErrNotExist) != want {
			t.Errorf("%q became %v", message, err)
		}
	}
}
