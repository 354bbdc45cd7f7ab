package units

import "testing"

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "4096": 4096, "12b": 12, "64MB": 64 << 20, "1.5 GiB": 3 << 29, "512m": 512 << 20, ".5k": 512} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "MB", "-1", "1,5GB", "3 apples", "1e9", "9999999PB", "5ib"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q was taken for %d", text, got)
		}
	}
}

func FuzzFormatSizeReadsBack(f *testing.F) {
	for _, bytes := range []int64{0, 999, 1000, 1023, 1 << 20, 123_456_789_012} {
		f.Add(bytes)
	}
	f.Fuzz(func(t *testing.T, bytes int64) {
		bytes &= 1<<58 - 1
		got, err := ParseSize(FormatSize(bytes))
		if off := max(got-bytes, bytes-got); err != nil || off > bytes/100 {
			t.Errorf("%d is %q, which reads as %d (%v)", bytes, FormatSize(bytes), got, err)
		}
	})
}
