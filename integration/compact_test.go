package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/integration/testbed"
)

// The odd file lies between two whose schemas are sampled, so a merge is the first to meet it.
func TestCompactStartsAgainAtAnUnlikeFileOnHDFSAndS3(t *testing.T) {
	cluster, server := testbed.HDFS(t), testbed.S3(t)
	env, text := append(cluster.Env(), server.Env()...), scratchFile(t, prose(8, 10_000))
	for _, dir := range []string{cluster.URL(cluster.Dir(t)) + "/table", "s3://" + server.Bucket(t) + "/table"} {
		for i, name := range []string{"a", "a", "b", "a", "a"} {
			job := fmt.Sprintf("from: %q\nsteps: [set: {%s: %d}]\nto: {path: '%s/%[3]d.parquet', single_file: true}", text, name, i, dir)
			rddbatch(t, env, "run", scratchFile(t, job))
		}
		const row = "line || coalesce(a, -b)::string"
		before := linesOf(t, env, dir, row)
		if result := tryRddbatch(t, env, "compact", dir); !strings.Contains(result.stderr, "from 5 files to 3 ") {
			t.Error(result)
		}
		if linesOf(t, env, dir, row) != before {
			t.Error("the rows have changed in", dir)
		}
	}
}
