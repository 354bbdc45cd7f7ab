package yarn

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/secret"
	"github.com/rddbatch/rddbatch/internal/yarn/api"
)

// A briefing is what a container knows when it starts. It travels among its
// credentials, which only the container's user can read.
type briefing struct {
	Launcher string // its address
	Secret   jobSecret
	User     string

	Properties conf.Config // the secret ones, such as S3's keys
	Variables  []secret.Variable

	// Only the master has these.
	Site    conf.Config
	Binary  api.File
	Size    api.Resource // of a worker
	Folders []string     // the URLs to delete in the end
}

const (
	briefingName   = "rddbatch.briefing"
	numberVariable = "RDDBATCH_CONTAINER"
)

// launch returns what runs in the container of the master, or of a worker.
func (b briefing) launch(number int64, tokens []rpc.Token) api.Launch {
	binary := b.Binary
	if number != masterNumber {
		b.Site, b.Binary, b.Folders = nil, api.File{}, nil
	}
	encoded, _ := codec.Marshal(b) // it is plain data
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(t rpc.Token) bool { return t.Kind == api.MasterTokenKind })
	return api.Launch{
		Files:       map[string]api.File{"rddbatch": binary},
		Credentials: rpc.Credentials{Tokens: tokens, Secrets: map[string][]byte{briefingName: encoded}},
		Command:     fmt.Sprintf("export %s=%d; exec ./rddbatch 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr", numberVariable, number),
	}
}

func ownHost() string { return os.Getenv("NM_HOST") }

// InContainer reports whether an [Application] started this process.
func InContainer() bool { return os.Getenv(numberVariable) != "" }

// RunContainer is the master, or else has work serve the driver as a worker, with
// the properties that [Application] has withheld. The process should then exit.
func RunContainer(work func(driver io.ReadWriter, properties map[string]string) error) error {
	number, err := strconv.ParseInt(os.Getenv(numberVariable), 10, 64)
	if err != nil {
		return err
	}
	credentials, err := rpc.AmbientCredentials()
	if err != nil {
		return err
	}
	b, err := codec.Unmarshal[briefing](credentials.Secrets[briefingName])
	if err != nil {
		return fmt.Errorf("%s is set, but this is no container of ours", numberVariable)
	}
	// The children of tasks are no containers. The process may run as YARN's own user.
	_ = os.Unsetenv(numberVariable)
	_ = os.Setenv("HADOOP_USER_NAME", b.User)

	ctx := context.Background()
	if number == masterNumber {
		return runMaster(ctx, b, credentials.Tokens)
	}
	driver, err := b.dial(ctx, number)
	if err != nil {
		return err
	}
	defer driver.Close()
	secret.Adopt(b.Variables)
	return work(driver, b.Properties)
}
