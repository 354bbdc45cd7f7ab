package workspace

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/rddbatch/rddbatch/internal/stores"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tarOf(t *testing.T, entries ...tar.Header) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, entry := range entries {
		check(t, w.WriteHeader(&entry))
	}
	check(t, w.Close())
	return archive.Bytes()
}

func zipOf(t *testing.T, name string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	_, err := w.Create(name)
	check(t, err)
	check(t, w.Close())
	return archive.Bytes()
}

func unpacked(t *testing.T, name string, archive []byte) (Folder, error) {
	name = filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(name, archive, 0o600))
	w := New(t.TempDir(), stores.New(), []File{{URL: name, Name: "a", Archive: true}})
	t.Cleanup(w.Close)
	return w.NewFolder(t.Context())
}

func TestAnArchiveCannotWriteOutsideItsFolder(t *testing.T) {
	outside := t.TempDir()
	link := func(kind byte, target string) tar.Header {
		return tar.Header{Name: "l", Typeflag: kind, Linkname: target}
	}
	for name, archive := range map[string][]byte{
		"up.tar":       tarOf(t, tar.Header{Name: "x/../../y"}),
		"absolute.tar": tarOf(t, tar.Header{Name: outside + "/y"}),
		"link.tar":     tarOf(t, link(tar.TypeSymlink, outside), tar.Header{Name: "l/y"}),
		"uplink.tar":   tarOf(t, link(tar.TypeSymlink, ".."), tar.Header{Name: "l/y"}),
		"hard.tar":     tarOf(t, link(tar.TypeLink, "../../archive")),
		"up.zip":       zipOf(t, "../y"),
		"garbage.tgz":  []byte("not an archive"),
	} {
		if _, err := unpacked(t, name, archive); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	_, err := unpacked(t, "over.tar", tarOf(t, link(tar.TypeSymlink, outside+"/y"), tar.Header{Name: "l"}))
	check(t, err)
	if written, _ := os.ReadDir(outside); len(written) > 0 {
		t.Errorf("it wrote %v", written)
	}
}

func TestAnArchiveKeepsItsLinks(t *testing.T) {
	folder, err := unpacked(t, "env.tar", tarOf(t,
		tar.Header{Name: "./", Typeflag: tar.TypeDir},
		tar.Header{Name: "./bin/real"},
		tar.Header{Name: "./bin/sh", Typeflag: tar.TypeSymlink, Linkname: "/bin/sh"},
		tar.Header{Name: "./bin/same", Typeflag: tar.TypeLink, Linkname: "./bin/real"}))
	check(t, err)
	for _, name := range []string{"real", "sh", "same"} {
		_, err := os.Stat(filepath.Join(folder.Work, "a", "bin", name))
		check(t, err)
	}
}
