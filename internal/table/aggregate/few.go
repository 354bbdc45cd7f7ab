package aggregate

// With only a few groups, row after row updates the same words, and each update
// waits for the one before. So the rows are first listed by group, once for all
// functions, and each list is then added up in registers.

const (
	fewGroups = 8
	fewWords  = 1024
	fewRows   = 256
)

// A listKernel can fold many rows into one state at once.
type listKernel interface {
	// updateOne folds loaded row first+i, for each i of rows, into words.
	updateOne(words []int64, first int, rows []uint8)
}

// groupLists are some rows by their groups.
type groupLists struct {
	groupOf [fewWords]uint8 // by state
	rows    [2 * fewGroups][fewRows]uint8
	counts  [2 * fewGroups]int
}

// listByGroup lists the rows that have these states, and reports whether it did.
func (s *States) listByGroup(states []uint32) bool {
	width := s.width
	if len(s.words) > min((fewGroups+1)*width, fewWords) || len(states) > fewRows || len(s.kernels) < 3 {
		return false
	}
	if s.lists == nil {
		s.lists = new(groupLists)
	}
	l := s.lists
	for group := range len(s.words) / width {
		l.groupOf[group*width] = uint8(group)
	}
	clear(l.counts[:])
	for i, state := range states {
		group := l.groupOf[state%fewWords] % (2 * fewGroups)
		l.rows[group][uint8(l.counts[group])] = uint8(i)
		l.counts[group]++
	}
	return true
}

func (l *groupLists) update(k listKernel, words []int64, width, first int) {
	for group, count := range l.counts[:] {
		if count > 0 {
			k.updateOne(words[group*width:], first, l.rows[group][:count])
		}
	}
}

func (*counter) updateOne(words []int64, _ int, rows []uint8) { words[0] += int64(len(rows)) }

func (k *exactSum) updateOne(words []int64, first int, rows []uint8) {
	values := k.in.Ints[first:]
	if words[0] += int64(len(rows)); k.wide {
		for _, i := range rows {
			addWide(words, values[i], k.in.High[first+int(i)]-values[i]>>63)
		}
		return
	}
	words[2] += addAll(&words[1], values, rows)
}

func (k *narrowSum) updateOne(words []int64, first int, rows []uint8) {
	words[0] = (words[0] | 1) + 2*addAll(&words[1], k.in.Ints[first:], rows)
}

// addAll adds some values to a digit, and returns the carry.
func addAll(digit *int64, values []int64, rows []uint8) int64 {
	var upper, lower int64 // of the values' halves, which cannot overflow
	for _, i := range rows {
		upper, lower = upper+values[i]>>32, lower+int64(uint32(values[i]))
	}
	return upper>>32 - upper<<32>>63 + addDigit(digit, upper<<32) + addDigit(digit, lower)
}

func (k *floatSum) updateOne(words []int64, first int, rows []uint8) {
	values, sum := k.in.Floats[first:], asFloat(words[1])
	for _, i := range rows {
		sum += values[i]
	}
	words[0], words[1] = words[0]+int64(len(rows)), asWord(sum)
}
