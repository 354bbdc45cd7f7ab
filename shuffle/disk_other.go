//go:build !linux

package shuffle

import "os"

// punchHole does nothing here: the space comes back when the file is closed.
func punchHole(*os.File, int64, int64) {}
