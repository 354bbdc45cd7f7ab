//go:build !amd64 || purego

package shuffle

func scatter(tails []tail, places []uint32, keys, values *Batch) (done int) {
	return scatterPortably(tails, places, keys, values)
}
