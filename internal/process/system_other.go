//go:build !linux

package process

import "os"

func ownProgram() (string, error) { return os.Executable() }

func enlarge(int) bool { return false }
