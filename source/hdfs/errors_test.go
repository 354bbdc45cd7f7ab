package hdfs

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
)

func TestAFileDeletedInMidWriteDoesNotExist(t *testing.T) {
	for message, want := range map[string]bool{
		"BP-1-127.0.0.1-2:blk_1073742933_3100 does not exist.":                                     true,
		"The file blk_1073742037_1424 belonged to does not exist or it is not under construction.": true,
		"File /a could only be written to 0 of the 1 minReplication nodes.":                        false,
	} {
		if err := explain(&rpc.RemoteError{Class: "java.io.IOException", Message: message}); errors.Is(err, fs.ErrNotExist) != want {
			t.Errorf("%q became %v", message, err)
		}
	}
}
