//go:build !amd64 || purego

package checked

const hasVectors = false

const noVectors = "checked: no vector code for this processor"

func addVectors(_, _, _ []int64) int               { panic(noVectors) }
func subtractVectors(_, _, _ []int64) int          { panic(noVectors) }
func multiplyVectors(_, _, _ []int64, _ int64) int { panic(noVectors) }
func addFloats(_, _, _ []float64) int              { panic(noVectors) }
func subtractFloats(_, _, _ []float64) int         { panic(noVectors) }
func multiplyFloats(_, _, _ []float64) int         { panic(noVectors) }
func divideFloats(_, _, _ []float64) int           { panic(noVectors) }
