// Package access works out the permissions that the stores give to what replaces
// an output, or is staged for one.
package access

import "io/fs"

// Like returns the permissions that let the same users read a file or a
// folder as may read one with the given mode. Its owner can always fill a folder.
func Like(model fs.FileMode, isDir bool) fs.FileMode {
	switch {
	case !isDir:
		return model.Perm()
	case !model.IsDir():
		model |= model & 0o444 >> 2
	}
	return model&^fs.ModeType | 0o700
}
