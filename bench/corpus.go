package main

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"unicode"
)

// corpusArchives print tar archives of a dictionary and of Linux's source.
var corpusArchives = []string{"cat gcide.tar", "xz --decompress --stdout usr/src/linux-source-*.tar.xz"}

// fetchCorpus needs Debian, where linux-source only names the package of the
// current version.
const fetchCorpus = `
linux=$(apt-cache depends linux-source | awk '$1 == "Depends:" { print $2; exit }')
apt-get download dict-gcide "${linux:?not found; run apt-get update}"
for package in *.deb; do dpkg-deb --extract "$package" . && rm "$package"; done
gzip --decompress < usr/share/dictd/gcide.dict.dz > gcide.txt
tar --create --file gcide.tar gcide.txt && rm gcide.txt`

var errEnough = errors.New("the input has its size")

// writeCorpus writes b.size bytes of real text, to the end of a line. The corpus
// has about 1.3 GB, and is repeated for more.
func (b *bench) writeCorpus(ctx context.Context, w io.Writer) error {
	dir, err := b.cached("corpus", func(dir string) error { return runIn(ctx, dir, "bash", "-e", "-c", fetchCorpus) })
	left := b.size
	write := func(line []byte) error {
		n, err := w.Write(append(bytes.Map(plain, line), '\n'))
		if left -= int64(n); left <= 0 && err == nil {
			return errEnough
		}
		return err
	}
	for i := 0; err == nil; i++ {
		err = eachLine(ctx, dir, corpusArchives[i%len(corpusArchives)], write)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// plain leaves text that every peer reads, and splits into words, alike: valid
// UTF-8 whose only control character is the tab and only other space is ' '.
func plain(r rune) rune {
	if r != '\t' && (unicode.IsControl(r) || unicode.IsSpace(r)) || r == '\uFEFF' {
		return ' '
	}
	return r
}

// eachLine visits the lines of the files in the tar archive that script prints.
func eachLine(ctx context.Context, dir, script string, visit func([]byte) error) error {
	cmd := exec.CommandContext(ctx, "bash", "-c", script)
	cmd.Dir = dir
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	archive, buffer := tar.NewReader(output), make([]byte, 1<<20)
	for err == nil {
		if _, err = archive.Next(); err != nil {
			break
		}
		lines := bufio.NewScanner(archive)
		lines.Buffer(buffer, len(buffer))
		for err == nil && lines.Scan() {
			err = visit(lines.Bytes())
		}
		err = errors.Join(err, lines.Err())
	}
	if !errors.Is(err, io.EOF) {
		output.Close()
		_ = cmd.Wait() // it dies of the closed pipe
		return err
	}
	_, err = io.Copy(io.Discard, output) // the archive's padding
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return fmt.Errorf("%s: %w", script, err)
	}
	return nil
}
