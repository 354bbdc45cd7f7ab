//go:build !amd64 || purego

package snappy

const hasWordCode = false

const noWordCode = "snappy: no assembly for this processor"

func findWords([]uint16, *lastSeen, []byte, int, uint64)                    { panic(noWordCode) }
func putWords([]byte, []byte, int, []uint16, *[2 * (word + 1)]wordForm) int { panic(noWordCode) }
