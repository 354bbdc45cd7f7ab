//go:build !linux

package process

import (
	"os"
	"syscall"
)

// Without a way to adopt orphans, only the command's process group is in reach.

func ownProgram() (string, error) { return os.Executable() }

func enlarge(int) bool { return false }

func prepareToAdopt() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func killChildren(command int) { _ = syscall.Kill(-command, syscall.SIGKILL) }

func killStrays(command int) { killChildren(command) }

func atWork(int) []int { return nil }
