package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"syscall"

	library "github.com/colinmarc/hdfs/v2"

	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// explain turns a NameNode's exception into an error that matches its kin in
// io/fs or syscall, and that says what to do.
func explain(err error) error {
	remote, ok := errors.AsType[*rpc.RemoteError](err)
	if !ok {
		return err
	}
	detail := remote.Error()
	switch remote.Exception() {
	case "FileNotFoundException":
		return fs.ErrNotExist
	case "IOException":
		// A file that is deleted while it is written is known only by its lost block.
		if strings.Contains(detail, "blk_") && strings.Contains(detail, " does not exist") {
			return fs.ErrNotExist
		}
	case "FileAlreadyExistsException":
		return retry.Permanent(fs.ErrExist)
	case "ParentNotDirectoryException":
		return retry.Permanent(syscall.ENOTDIR)
	case "AccessControlException":
		return explainDenial(detail)
	case "DSQuotaExceededException", "NSQuotaExceededException", "QuotaByStorageTypeExceededException":
		return fmt.Errorf("%w: %s; delete files there, or have the quota raised", syscall.EDQUOT, detail)
	case "SafeModeException":
		return refusef("the NameNode is in safe mode and takes no changes; try again when `hdfs dfsadmin -safemode get` says OFF")
	}
	return err
}

func explainDenial(detail string) error {
	switch {
	case strings.Contains(detail, "is not a directory"):
		return retry.Permanent(syscall.ENOTDIR)
	case strings.Contains(detail, "SIMPLE authentication is not enabled"):
		return fmt.Errorf("%w: the cluster requires Kerberos; set HADOOP_CONF_DIR to its configuration and run kinit", fs.ErrPermission)
	}
	detail = strings.TrimPrefix(detail, "Permission denied: ")
	return fmt.Errorf("%w: %s; ask the owner for access, or run as another user", fs.ErrPermission, detail)
}

// isMissing reports whether err says that a path leads nowhere.
func isMissing(err error) bool {
	err = explain(err)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// noRoomForBlock matches the bare IOException of Hadoop 2 and 3 for a block that
// no DataNode can take.
var noRoomForBlock = regexp.MustCompile(`could only be (written|replicated) to \d+`)

const (
	statusFlagEncrypted = 2

	// replicationPolicy is the erasure coding policy that turns it off.
	replicationPolicy = 0
)

// systemPolicies are named by id alone in a file's status.
var systemPolicies = map[uint32]string{1: "RS-6-3-1024k", 2: "RS-3-2-1024k", 3: "RS-LEGACY-6-3-1024k", 4: "XOR-2-1-1024k", 5: "RS-10-4-1024k"}

// checkLayout refuses a file, or a folder's new files, whose blocks do not hold
// the plain bytes. The library would misread striped blocks and write
// unreadable ones. It could decrypt, but asks the key server with no timeout and
// without our login.
func checkLayout(status *library.FileStatus) error {
	if policy := status.GetEcPolicy(); policy.GetId() != replicationPolicy {
		name := policy.GetName()
		if name == "" {
			name = systemPolicies[policy.GetId()]
		}
		return refusef("erasure coding (policy %s) is not supported; use a folder with plain replication", name)
	}
	if status.GetFileEncryptionInfo() != nil || status.GetFlags()&statusFlagEncrypted != 0 {
		return refusef("encryption zones are not supported; use a folder outside the zone")
	}
	return nil
}
