package shuffle

// moveBytes is how much is copied at a time. Whole moves run past the end of a key
// or value, but take no call and seldom a branch.
const moveBytes = 32

// scatterPortably appends record i to tails[places[i]], for as long as that is easy:
// while lengths fit a byte, and whole moves stay within the chunk and the batches.
// It returns how many it has done.
func scatterPortably(tails []tail, places []uint32, keys, values *Batch) (done int) {
	keyData, valueData := keys.Data[:cap(keys.Data)], values.Data[:cap(values.Data)]
	keyBounds, valueBounds := keys.Bounds[:2*len(places)], values.Bounds[:2*len(places)]
	for i, bucket := range places {
		t := &tails[bucket]
		at, key, value := uint(t.used), uint(keyBounds[2*i]), uint(valueBounds[2*i])
		keyLen, valueLen := uint(keyBounds[2*i+1])-key, uint(valueBounds[2*i+1])-value
		end := at + 2 + keyLen + valueLen
		if keyLen|valueLen >= 0x80 || end+moveBytes > uint(len(t.chunk)) ||
			key+keyLen+moveBytes > uint(len(keyData)) || value+valueLen+moveBytes > uint(len(valueData)) {
			return i
		}
		putField(t.chunk[at:], keyData[key:], keyLen)
		putField(t.chunk[at+1+keyLen:], valueData[value:], valueLen)
		t.used, t.records = uint32(end), t.records+1
	}
	return len(places)
}

func putField(dst, src []byte, length uint) {
	dst[0] = byte(length)
	*(*[moveBytes]byte)(dst[1:]) = [moveBytes]byte(src)
	if length > moveBytes {
		copy(dst[1+moveBytes:], src[moveBytes:length])
	}
}
