//go:build !amd64 || purego

package gunzip

// Available says whether this processor runs the assembly.
var Available = false

const noAssembly = "gunzip: no assembly for this processor"

func readCommonSymbols(*tokenizer) link { panic(noAssembly) }
func expandSound(*Reader, int)          { panic(noAssembly) }
