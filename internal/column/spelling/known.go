package spelling

import "github.com/rddbatch/rddbatch/internal/swar"

const (
	knownDateBits = 12

	// Each small file has a parser of its own, and too few dates to pay for the table.
	datesBeforeTable = 500
)

// knownDates remembers what short texts were read as. A file has few dates and repeats
// them often, and the lenient reader is ten times as slow as the usual one.
type knownDates [1 << knownDateBits]struct {
	words  [2]uint64
	length int32 // which is 0 while the place is free
	days   int32
}

// recallDate is parseDate with a memory.
func (p *Parser) recallDate(text []byte) (int64, error) {
	if len(text) < 8 || len(text) > 16 {
		return p.parseDate(text)
	}
	if p.known == nil {
		if p.datesRead++; p.datesRead < datesBeforeTable {
			return p.parseDate(text)
		}
		p.known = new(knownDates)
	}
	const spread = 0x9e3779b97f4a7c15
	words := [2]uint64{swar.Load(text, 0), swar.Load(text, len(text)-8)}
	known := &p.known[(words[0]*spread+words[1])*spread>>(64-knownDateBits)]
	if known.words == words && int(known.length) == len(text) {
		return int64(known.days), nil
	}
	days, err := p.parseDate(text)
	if err == nil && days == int64(int32(days)) {
		known.words, known.length, known.days = words, int32(len(text)), int32(days)
	}
	return days, err
}
