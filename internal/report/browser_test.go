package report

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestPageInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("this needs chromium, and a few seconds")
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "run.html")
	check(t, reportWith(hostile, nil).Write(path))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // without which it does not start as root
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(args, "file://"+path)...).Output()
	check(t, err)
	// The text is the command's, the day's and an attempt's error, a key, an input, an output and a counter.
	for part, want := range map[string]int{`&lt;img src=x onerror="alert('1')"&gt;`: 7, "<img": 0, `<svg id="graph"`: 1, `<svg id="timeline"`: 1} {
		if got := strings.Count(string(dom), part); got != want {
			t.Errorf("%s is on the page %d times, not %d", part, got, want)
		}
	}
}
