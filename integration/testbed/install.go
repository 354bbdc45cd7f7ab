package testbed

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const hadoopVersion = "3.4.2"

// hadoopArtifacts bring in the servers, the shell, local MapReduce and the LZ4 codec.
var hadoopArtifacts = []string{
	"org.apache.hadoop:hadoop-common",
	"org.apache.hadoop:hadoop-hdfs",
	"org.apache.hadoop:hadoop-hdfs-client",
	"org.apache.hadoop:hadoop-mapreduce-client-jobclient",
	"org.apache.hadoop:hadoop-mapreduce-examples",
	"org.apache.hadoop:hadoop-streaming",
	"org.apache.hadoop:hadoop-yarn-server-nodemanager",
	"org.apache.hadoop:hadoop-yarn-server-resourcemanager",
	"org.apache.hadoop:hadoop-yarn-server-timelineservice",
	"org.lz4:lz4-java:1.8.0",
}

var hadoopJars = sync.OnceValues(func() (string, error) { return fetchJars("hadoop", hadoopVersion, hadoopArtifacts) })

// fetchJars returns a folder of jars, fetched with Maven. The version is for the
// artifacts that name none.
func fetchJars(name, version string, artifacts []string) (string, error) {
	if _, err := exec.LookPath("java"); err != nil {
		return "", fmt.Errorf("%s %w: %w", name, errUnavailable, err)
	}
	project := pom(version, artifacts)
	dir, err := install(fmt.Sprintf("%s-%s-%08x", name, version, crc32.ChecksumIEEE([]byte(project))), func(dir string) error {
		if err := writeFiles(dir, map[string]string{"pom.xml": project}); err != nil {
			return err
		}
		return run(exec.Command("mvn", "--quiet", "--batch-mode", "--file", filepath.Join(dir, "pom.xml"), "dependency:copy-dependencies"))
	})
	return filepath.Join(dir, "target", "dependency"), err
}

func pom(usualVersion string, artifacts []string) string {
	var dependencies strings.Builder
	for _, artifact := range artifacts {
		group, rest, _ := strings.Cut(artifact, ":")
		name, version, _ := strings.Cut(rest, ":")
		fmt.Fprintf(&dependencies, "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>\n",
			group, name, cmp.Or(version, usualVersion))
	}
	return "<project><modelVersion>4.0.0</modelVersion><groupId>rddbatch</groupId><artifactId>testbed</artifactId><version>0</version>\n" +
		"<dependencies>\n" + dependencies.String() + "</dependencies></project>\n"
}

// findProgram returns a program on the PATH, or else from a conda-forge package.
func findProgram(name, condaPackage string) (string, error) {
	if program, err := exec.LookPath(name); err == nil {
		return program, nil
	}
	prefix, err := install(condaPackage, fromCondaForge(condaPackage))
	if err != nil {
		return "", err
	}
	if program, err := exec.LookPath(filepath.Join(prefix, "sbin", name)); err == nil {
		return program, nil
	}
	return exec.LookPath(filepath.Join(prefix, "bin", name))
}

func fromCondaForge(name string) func(dir string) error {
	return func(dir string) error {
		return run(exec.Command("micromamba", "create", "--quiet", "--yes", "--prefix", dir, "--channel", "conda-forge", name))
	}
}

// install returns a folder in the user's cache, which fetch makes unless an
// earlier run has. Test binaries take turns.
func install(name string, fetch func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%s %w: %w", name, errUnavailable, err)
	}
	return installAt(filepath.Join(cache, "rddbatch", "testbed", name), fetch)
}

func installAt(dir string, fetch func(dir string) error) (_ string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s %w: %w", filepath.Base(dir), errUnavailable, err)
		}
	}()
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(dir, "installed")); err == nil {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fetch(dir); err != nil {
		return "", err
	}
	return dir, writeFiles(dir, map[string]string{"installed": ""})
}

// run runs a command, and puts the end of its output in any error.
func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(command.Path), err, tail(output))
	}
	return nil
}

func tail(output []byte) []byte { return output[max(0, len(output)-4000):] }

// writeFiles writes files by relative path, and makes their folders.
func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(text), 0o700); err != nil {
			return err
		}
	}
	return nil
}
