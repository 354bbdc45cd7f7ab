//go:build !linux

package supervisor

import "syscall"

// Without a way to adopt orphans, only the command's process group is in reach.

func prepareToAdopt() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func killChildren(command int) { _ = syscall.Kill(-command, syscall.SIGKILL) }

func killStrays(command int) { killChildren(command) }

// AtWork knows of no process on this system.
func AtWork(int) []int { return nil }
