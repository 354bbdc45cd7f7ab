//go:build !amd64 || purego

package shuffle

func (t *table) hashAsShort(data []byte, bounds []uint32) uint32 { return t.hashEach(0, data, bounds) }
func (t *table) guess(n int)                                     { t.guessEach(n) }
func (t *table) confirm(n int)                                   { t.confirmEach(n) }
