package compact

import (
	"context"

	"github.com/rddbatch/rddbatch/source"
)

// Reading a file's schema costs half as much as merging it, and a merger checks it
// anyway. So the files between two that are alike are taken to be like them. If a
// merge then fails, the round is done again with a look at every file.

// stride is how far apart those two are.
const stride = 32

// learn gives traits to files, which are in the order of their series.
func (c *compaction) learn(ctx context.Context, files []source.File) error {
	if c.careful {
		return c.inspectAll(ctx, files)
	}
	var posts []source.File
	for i, file := range files {
		if (i%stride == 0 || i == len(files)-1) && c.hasSchema(file) {
			posts = append(posts, file)
		}
	}
	if err := c.inspectAll(ctx, posts); err != nil {
		return err
	}
	for i := 0; i < len(files); i += stride {
		c.guess(files[i:min(i+stride+1, len(files))])
	}
	return c.inspectAll(ctx, files)
}

// hasSchema reports whether a merger would notice that the file is unlike the others.
func (c *compaction) hasSchema(file source.File) bool {
	kind := c.statedKind(file)
	return kind != nil && kind.Typed && file.Size > 0
}

func (c *compaction) guess(files []source.File) {
	first, last := c.ours[files[0].Path], c.ours[files[len(files)-1].Path]
	if first == nil || last == nil || *first != *last {
		return
	}
	for _, file := range files {
		if c.ours[file.Path] == nil && c.hasSchema(file) && c.statedKind(file) == first.kind {
			c.ours[file.Path], c.guessed = first, append(c.guessed, file.Path)
		}
	}
}

// forgetGuesses reports whether there were any.
func (c *compaction) forgetGuesses() bool {
	for _, name := range c.guessed {
		c.ours[name] = nil
	}
	had := len(c.guessed) > 0
	c.guessed, c.careful = nil, true
	return had
}
