package shuffle

// What a reader can tell from the indexes of its runs, before it reads a record. The
// records of [Writer.WriteStretch] are not in those.

// Len returns how many records the partition has. It must come before Next.
func (r *Reader) Len() (records int64) {
	for bucket := r.bucket; bucket < r.endBucket; bucket++ {
		records += r.recordsIn(bucket)
	}
	return records
}

func (r *Reader) recordsIn(bucket int) int64 {
	r.segments = r.appendSegments(r.segments[:0], bucket)
	extent, _ := r.segments.size()
	return extent.records
}

// Shorten has the reader give only the first few of its groups, if those are a fair
// sample: they come by hash, and no bucket is much larger than the others, as one with a
// hot key is. The partition is scale times as large. It must come before Next.
func (r *Reader) Shorten() (scale float64) {
	const part, fewestRecords = 16, 4096
	if r.spec.Order != ByHash {
		return 1
	}
	var kept, total, largest int64
	end, buckets := r.bucket, r.endBucket-r.bucket
	for bucket := r.bucket; bucket < r.endBucket; bucket++ {
		records := r.recordsIn(bucket)
		if kept < fewestRecords || (end-r.bucket)*part < buckets {
			kept, end = kept+records, bucket+1
		}
		total, largest = total+records, max(largest, records)
	}
	if kept == 0 || largest*int64(buckets) > 2*total {
		return 1
	}
	r.endBucket = end
	return float64(total) / float64(kept)
}
