package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/running"
)

func TestLinks(t *testing.T) {
	id := fmt.Sprint(os.Getpid(), "_0001")
	ctx, cancel := context.WithCancelCause(t.Context())
	end, err := running.Register(id, cancel)
	check(t, err)
	context.AfterFunc(ctx, end)
	t.Setenv("HADOOP_CONF_DIR", "none")
	site := t.TempDir()
	check(t, os.WriteFile(site+"/core-site.xml", []byte(`<configuration><property name="fs.defaultFS" value="ftp://a"/></configuration>`), 0o600))
	for _, test := range []struct {
		line, start string
		code        int
	}{
		{"/usr/bin/hadoop version", "Hadoop 3.4.2\n", 0},
		{"rddbatch version", "rddbatch ", 0},
		{"hdfs dfs -test -e file:///no/such/file", "", 1},
		{"hadoop distcp -update a b", "rddbatch: unknown command", 2},
		{"mapred streaming -input in", "rddbatch: both", 1},
		{"yarn application -list", "rddbatch: only", 255},
		{"yarn application -kill application_1_0001", "rddbatch: application_1_0001: no such job", 255},
		{"mapred job -kill job_" + id, "Killed job job_" + id, 0},
		{"hadoop --config /no/such/folder fs -ls /", "rddbatch: invalid", 2},
		{"hadoop --config " + site + " --loglevel WARN fs -ls /", "ls: ftp:// is not supported", 1},
	} {
		var output strings.Builder
		words := strings.Fields(test.line)
		if code := execute(t.Context(), commandNamed(words[0]), words[1:], &output, &output); code != test.code || !strings.HasPrefix(output.String(), test.start) {
			t.Errorf("%s: exit code %d: %s", test.line, code, &output)
		}
	}
}
