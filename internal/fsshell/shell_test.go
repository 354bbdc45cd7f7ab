package fsshell

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

// The integration tests compare every verb with Hadoop's. These are about what
// that cannot show.

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inNewHome moves to a new home folder that has the files d/one and keep/two.
func inNewHome(t *testing.T) {
	t.Helper()
	home := t.TempDir()
	t.Chdir(home)
	t.Setenv("HOME", home)
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	check(t, errors.Join(os.Mkdir("d", 0o755), os.Mkdir("keep", 0o755), os.WriteFile("d/one", []byte("1"), 0o644), os.WriteFile("keep/two", []byte("2"), 0o644)))
}

// expect runs a line, and returns its output, which must have the phrase.
func expect(t *testing.T, line string, code int, phrase string) string {
	t.Helper()
	var output strings.Builder
	brokenInput := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(syscall.EIO))
	if got := Run(t.Context(), strings.Fields(line), brokenInput, &output, &output); got != code || !strings.Contains(output.String(), phrase) {
		t.Errorf("%s: exit code %d: %s", line, got, &output)
	}
	return output.String()
}

func TestFailuresLoseNothing(t *testing.T) {
	inNewHome(t)
	check(t, errors.Join(os.Symlink("d", "alias"), os.Symlink("nowhere", "keep/dangling")))
	expect(t, "-put -f - d/one", 1, "input/output error")
	expect(t, "-moveFromLocal -f d/one alias/one", 1, "are identical")
	expect(t, "-appendToFile d/one alias/one", 1, "are identical")
	expect(t, "-cp d alias/inside", 1, "is a subdirectory of itself")
	expect(t, "-moveFromLocal keep moved", 1, "keep/dangling")
	expect(t, "-getmerge d missing d/one", 1, "No such file")
	if got := expect(t, "-cat d/* keep/two", 0, ""); got != "12" {
		t.Errorf("got %q", got)
	}
}

func TestAPipeIsReadToItsEnd(t *testing.T) {
	inNewHome(t)
	check(t, syscall.Mkfifo("d/pipe", 0o600))
	for _, verb := range []string{"-put", "-appendToFile"} {
		go os.WriteFile("d/pipe", []byte(verb), 0) //nolint:errcheck // the copy shows it
		expect(t, verb+" d/pipe copy", 0, "")
	}
	expect(t, "-cat copy", 0, "-put-appendToFile")
	expect(t, "-put d other", 1, "a pipe")
}

// A rival is an input during whose reading someone else makes the named file.
type rival string

func (name rival) Read([]byte) (int, error) {
	return 0, cmp.Or(os.WriteFile(string(name), []byte("theirs"), 0o644), io.EOF)
}

func TestAFileThatComesMeanwhileIsSpared(t *testing.T) {
	inNewHome(t)
	var output strings.Builder
	if code := Run(t.Context(), []string{"-put", "-", "d/new"}, rival("d/new"), &output, &output); code != 1 || !strings.Contains(output.String(), "File exists") {
		t.Errorf("exit code %d: %s", code, &output)
	}
	expect(t, "-cat d/*", 0, "theirs1")
	expect(t, "-touchz twice twice", 0, "")
}

func TestLinksAreNeitherEnteredNorReplaced(t *testing.T) {
	inNewHome(t)
	check(t, errors.Join(os.Symlink("../keep", "d/link"), os.Symlink("keep/two", "pointer"), os.Symlink(os.DevNull, "null")))
	expect(t, "-getmerge -nl d pointer", 0, "")
	expect(t, "-getmerge d null", 0, "")
	_, err := os.Readlink("null")
	check(t, err)
	expect(t, "-chmod 644 keep/two", 0, "")
	expect(t, "-chmod -R 700 d", 0, "")
	expect(t, "-rm -r d", 0, "Deleted d\n")
	expect(t, "-stat %a:%b keep/two", 0, "644:2\n")
}

func TestTrashKeepsEveryVersion(t *testing.T) {
	inNewHome(t)
	const remove = "-D fs.trash.interval=1.5 -rm "
	expect(t, remove+"d/one", 0, "INFO fs.TrashPolicyDefault: Moved: ")
	expect(t, "-cp keep/two d/one", 0, "")
	expect(t, remove+"d/one", 0, "Moved: ")
	expect(t, "-cat .Trash/Current"+os.Getenv("HOME")+"/d/one*", 0, "12")
	expect(t, "-stat %a .Trash", 0, "700")
	expect(t, "-D fs.trash.interval=soon -rm keep/two", 1, "not a number")
}

func TestFullOutputIsAFailure(t *testing.T) {
	inNewHome(t)
	r, w := io.Pipe()
	r.CloseWithError(syscall.ENOSPC)
	if code := Run(t.Context(), []string{"-cat", "d/one"}, nil, w, io.Discard); code != 1 {
		t.Errorf("exit code %d", code)
	}
}

func TestBinaryUnits(t *testing.T) {
	for n, want := range map[int64]string{1023: "1023", 1024: "1 K", 1025: "1.0 K", 1280: "1.3 K", 1<<20 - 1: "1.0 M", 3 << 30: "3 G", 1<<63 - 1: "8.0 E", -2048: "-2 K"} {
		if got := inBinaryUnits(n); got != want {
			t.Errorf("%d: got %s, want %s", n, got, want)
		}
	}
}

func FuzzMode(f *testing.F) {
	for _, seed := range []string{"1777", "+644", "u=rwX,go-w", "+t", "a=", "u+"} {
		f.Add(seed, uint32(0o644))
	}
	f.Fuzz(func(t *testing.T, text string, mode uint32) {
		if adjust, ok := parseMode(text); ok {
			if once := adjust(mode&0o1777, true); once > 0o1777 || adjust(once, true) != once {
				t.Errorf("%q gives %o, and then %o", text, once, adjust(once, true))
			}
		}
	})
}
