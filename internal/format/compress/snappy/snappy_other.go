//go:build !amd64 || purego

package snappy

const hasVectors, hasWideVectors = false, false

const noVectors = "snappy: no vector code for this processor"

func makePlan(*plan, []byte)                                { panic(noVectors) }
func makeList(*list, []byte) int                            { panic(noVectors) }
func prepareMoves(*list, int, int)                          { panic(noVectors) }
func followList(*list, int, []byte, []byte, int) (int, int) { panic(noVectors) }
func follow(*plan, []byte, []byte, int, int) (int, int)     { panic(noVectors) }
