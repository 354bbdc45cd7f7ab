//go:build !purego

package checked

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

//go:noescape
func addVectors(out, xs, ys []int64) int

//go:noescape
func subtractVectors(out, xs, ys []int64) int

//go:noescape
func multiplyVectors(out, xs, ys []int64, limit int64) int

//go:noescape
func addFloats(out, xs, ys []float64) int

//go:noescape
func subtractFloats(out, xs, ys []float64) int

//go:noescape
func multiplyFloats(out, xs, ys []float64) int

//go:noescape
func divideFloats(out, xs, ys []float64) int
