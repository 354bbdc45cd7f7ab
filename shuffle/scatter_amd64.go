//go:build !purego

package shuffle

// scatter is scatterPortably, and also asks the cache for what each bucket will
// write to next. It needs only SSE2, which every such processor has.
func scatter(tails []tail, places []uint32, keys, values *Batch) (done int) {
	return scatterSSE2(tails, places, keys.Data, keys.Bounds[:2*len(places)], values.Data, values.Bounds[:2*len(places)])
}

//go:noescape
func scatterSSE2(tails []tail, places []uint32, keys []byte, keyBounds []uint32, values []byte, valueBounds []uint32) (done int)
