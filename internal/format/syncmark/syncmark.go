// Package syncmark finds the markers by which a reader that starts in the middle
// of an Avro file or a SequenceFile gets in step with its records.
package syncmark

import (
	"bufio"
	"bytes"
)

// Seek moves in to the first marker, and reports whether that starts within owned
// bytes. It reads no further than it must to know that, and relies on in having
// remaining bytes. in's buffer must hold a marker.
func Seek(in *bufio.Reader, marker []byte, owned, remaining int64) (skipped int64, found bool, err error) {
	for skipped < owned && remaining-skipped >= int64(len(marker)) {
		if _, err := in.Peek(len(marker)); err != nil {
			return skipped, false, err
		}
		window, _ := in.Peek(in.Buffered())
		n := bytes.Index(window, marker)
		if found = n >= 0; !found {
			n = len(window) - len(marker) + 1 // the rest may be the start of one
		}
		_, _ = in.Discard(n) // cannot fail
		if skipped += int64(n); found {
			return skipped, skipped < owned, nil
		}
	}
	return skipped, false, nil
}
