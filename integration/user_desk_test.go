package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A desk is where a user sits: a folder with the files of testdata/desk, and a
// shell that has rddbatch on its PATH and none of this process's settings.
type desk struct {
	t        *testing.T
	dir, bin string
	env      []string
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	d := &desk{t: t, dir: t.TempDir(), bin: filepath.Dir(command(t, nil).Path)}
	noError(t, os.CopyFS(d.dir, os.DirFS("testdata/desk")))
	d.env = []string{"PATH=" + d.bin + ":" + os.Getenv("PATH"), "HOME=" + d.dir, "HADOOP_CONF_DIR=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}
	return d
}

func (d *desk) write(name, text string) {
	d.t.Helper()
	name = filepath.Join(d.dir, name)
	noError(d.t, os.MkdirAll(filepath.Dir(name), 0o755))
	noError(d.t, os.WriteFile(name, []byte(text), 0o644))
}

// run runs a script up to the first command that fails.
func (d *desk) run(script string) (output string, code int) {
	shell := exec.CommandContext(d.t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
	shell.Dir, shell.Env = d.dir, d.env
	printed, _ := shell.CombinedOutput()
	return string(printed), shell.ProcessState.ExitCode()
}

func (d *desk) succeed(script string) (output string) {
	d.t.Helper()
	output, code := d.run(script)
	if code != 0 {
		d.t.Fatalf("exit code %d from\n%s\n%s", code, script, output)
	}
	return output
}
