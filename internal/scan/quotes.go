package scan

// Quoted holds the masks of delimited text that has quotes. They are of one length.
type Quoted struct {
	Quotes Mask
	Marks  Mask // delimiters and line endings
	Ends   Mask // line endings
	Stops  Mask // what else may follow a closing quote
}

// quoteState is what one word of the masks hands to the next.
type quoteState struct {
	inside             uint64 // all ones within quotes
	closing, mark      uint64 // the last word's bits
	doubled, misplaced uint64
}

// Hide takes what lies inside quotes out of Marks and Ends, and leaves Quotes with
// the second of each doubled quote. The text is regular if each quote that opens
// follows a mark, and a mark or a stop follows each that closes, unless the two make
// a doubled quote.
func (q *Quoted) Hide() (doubled, regular bool) {
	state, done := quoteState{mark: 1 << 63}, 0
	if hasWide && len(q.Quotes) >= 8 {
		done = len(q.Quotes) &^ 7
		_, _, _ = q.Marks[done-1], q.Ends[done-1], q.Stops[done-1]
		hideWide(q, done, &state)
	}
	state = q.hideWords(done, state)
	return state.doubled != 0, state.misplaced == 0
}

// hideWords is the portable twin of hideWide.
func (q *Quoted) hideWords(from int, s quoteState) quoteState {
	quotes := q.Quotes[from:]
	marks, ends, stops := q.Marks[from:][:len(quotes)], q.Ends[from:][:len(quotes)], q.Stops[from:][:len(quotes)]
	wasInside, wasClosing, wasMark, doubled, misplaced := s.inside, s.closing, s.mark, s.doubled, s.misplaced
	for w, word := range quotes {
		// Each bit becomes the parity of the quotes up to it.
		inside := word ^ word<<1
		inside ^= inside << 2
		inside ^= inside << 4
		inside ^= inside << 8
		inside ^= inside << 16
		inside ^= inside<<32 ^ wasInside
		opening, closing, mark := word&inside, word&^inside, marks[w]&^inside
		afterClosing, afterMark := closing<<1|wasClosing>>63, mark<<1|wasMark>>63
		misplaced |= afterClosing&^(mark|opening|stops[w]) | opening&^(afterMark|afterClosing)
		quotes[w] = opening & afterClosing
		doubled |= opening & afterClosing
		marks[w], ends[w] = mark, ends[w]&^inside
		wasInside, wasClosing, wasMark = -(inside >> 63), closing, mark
	}
	return quoteState{wasInside, wasClosing, wasMark, doubled, misplaced}
}
