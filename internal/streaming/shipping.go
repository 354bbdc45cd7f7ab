package streaming

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/streaming/workspace"
)

// readShipped returns the files and archives that tasks find in their folders.
func readShipped(o options, p *properties) (files []workspace.File) {
	add := func(file workspace.File) {
		file.Name = cmp.Or(file.Name, path.Base(file.URL))
		switch other := shippedAs(files, file.Name); {
		case file.Name == "." || file.Name == ".." || strings.Contains(file.Name, "/"):
			p.refuse(fmt.Errorf("%s cannot be shipped as %q; add #NAME, with a plain name", file.URL, file.Name))
		case other == nil:
			files = append(files, file)
		case *other != file:
			p.refuse(fmt.Errorf("both %s and %s are shipped as %s; add #NAME to one", other.URL, file.URL, file.Name))
		}
	}
	addURIs := func(lists []string, archive bool, qualify func(string) string) {
		for uri := range strings.FieldsFuncSeq(strings.Join(lists, ","), func(r rune) bool { return r == ',' }) {
			location, alias, _ := strings.Cut(strings.TrimSpace(uri), "#")
			add(workspace.File{URL: qualify(unescape(location)), Name: unescape(alias), Archive: archive})
		}
	}
	addURIs(o["files"], false, absolute)
	addURIs(o["archives"], true, absolute)
	addURIs(append(o["cacheFile"], p.word("mapreduce.job.cache.files")), false, p.values.Qualify)
	addURIs(append(o["cacheArchive"], p.word("mapreduce.job.cache.archives")), true, p.values.Qualify)
	for _, name := range o["file"] {
		add(workspace.File{URL: absolute(name)})
	}
	return files
}

func shippedAs(files []workspace.File, name string) *workspace.File {
	if i := slices.IndexFunc(files, func(f workspace.File) bool { return f.Name == name }); i >= 0 {
		return &files[i]
	}
	return nil
}

// unescape takes a % that starts no escape for itself.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// absolute returns a URL as it is, and a local path in full.
func absolute(location string) string {
	if full, err := filepath.Abs(location); err == nil && !strings.Contains(location, ":/") {
		return full
	}
	return location
}

// localNames returns the names in the working directory, if that can be read.
func localNames() (names []string) {
	entries, _ := os.ReadDir(".")
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// linkUnshipped serves jobs written for Hadoop's local runner, whose tasks see the
// client's own directory. They get links to those of its files that a command
// names, or to all if the job asks for that runner. Linking all by default would
// let a job written for a cluster overwrite them.
func (j *Job) linkUnshipped(p *properties) {
	named := map[string]bool{}
	for _, step := range j.steps() {
		for word := range strings.FieldsFuncSeq(step.Command, func(r rune) bool { return strings.ContainsRune(" '\"=|;&<()", r) }) {
			first, _, _ := strings.Cut(path.Clean(word), "/")
			named[first] = true
		}
	}
	all := p.word("mapreduce.framework.name") == "local"
	shipped := j.Scripts.Files
	for _, name := range localNames() {
		if (all || named[name]) && shippedAs(shipped, name) == nil {
			j.Scripts.Files = append(j.Scripts.Files, workspace.File{URL: absolute(name), Name: name, InPlace: true})
		}
	}
}

// findCuts returns the URL of TotalOrderPartitioner's file, which may be a shipped one.
func (j *Job) findCuts(p *properties) string {
	const defaultName = "_partition.lst"
	name := p.text("mapreduce.totalorderpartitioner.path", defaultName)
	switch file := shippedAs(j.Scripts.Files, name); {
	case file != nil:
		return file.URL
	case name == defaultName:
		return absolute(name)
	}
	return p.values.Qualify(name)
}
