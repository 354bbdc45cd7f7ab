//go:build !amd64 || purego

package snappy

const hasVectors = false

const noVectors = "snappy: no vector code for this processor"

func makePlan(*plan, []byte)                            { panic(noVectors) }
func follow(*plan, []byte, []byte, int, int) (int, int) { panic(noVectors) }
