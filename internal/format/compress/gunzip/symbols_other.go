//go:build !amd64 || purego

package gunzip

// Available says whether this processor runs the assembly.
var Available = false

func readCommonSymbols(*Reader) { panic("gunzip: no assembly for this processor") }
