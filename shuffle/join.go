package shuffle

// A join or co-group is one shuffle with two inputs. Each value starts with a
// byte for its side, and the right side's outputs are given to the reader first,
// so that within a key all its values come before the left side's.
const (
	RightSide byte = iota
	LeftSide
)

// CoGroups reads a partition with two sides one key at a time. The right side
// of the key is spooled, and the left side streams past.
type CoGroups struct {
	groups  *Groups
	right   *Spool
	onLeft  bool // whether the reader is on a left value that was not handed out
	hasLeft bool
	err     error
}

// CoGroups returns the reader's co-groups, which must be closed. From then on,
// move through them alone.
func (r *Reader) CoGroups() *CoGroups { return &CoGroups{groups: r.Groups(), right: r.NewSpool()} }

// NextKey moves to the next key that either side has.
func (c *CoGroups) NextKey() bool {
	c.right.Reset()
	if c.err != nil || !c.groups.NextKey() {
		return false
	}
	for c.onLeft = false; c.err == nil && !c.onLeft && c.groups.NextValue(); {
		if value := c.groups.Value(); value[0] == LeftSide {
			c.onLeft = true
		} else {
			c.err = c.right.Add(value[1:])
		}
	}
	c.hasLeft = c.onLeft
	return c.Err() == nil
}

// Key returns the current key, which is valid until NextKey is called.
func (c *CoGroups) Key() []byte { return c.groups.Key() }

// Has reports which sides have the current key.
func (c *CoGroups) Has() (left, right bool) { return c.hasLeft, c.right.Len() > 0 }

// NextLeft returns the key's next left value, which is valid until the next move.
func (c *CoGroups) NextLeft() (value []byte, ok bool) {
	if !c.onLeft && !c.groups.NextValue() {
		return nil, false
	}
	c.onLeft = false
	return c.groups.Value()[1:], true
}

// NextLefts is NextLeft for as many values as are at hand. Each starts with its side.
func (c *CoGroups) NextLefts() (values Batch, ok bool) {
	if _, ok := c.NextLeft(); !ok {
		return Batch{}, false
	}
	g := c.groups
	values, g.at = g.values.Slice(g.at-1, g.end), g.end
	return values, true
}

// NewSpool is [Reader.NewSpool].
func (c *CoGroups) NewSpool() *Spool { return c.groups.reader.NewSpool() }

// Right returns the key's right values.
func (c *CoGroups) Right() *Spool { return c.right }

// Whole is [Groups.Whole].
func (c *CoGroups) Whole() (keys, values *Batch, starts []uint32) { return c.groups.Whole() }

// SkipWhole is [Groups.SkipWhole].
func (c *CoGroups) SkipWhole() { c.groups.SkipWhole() }

// Err returns the error that ended the reading, if any.
func (c *CoGroups) Err() error {
	if c.err != nil {
		return c.err
	}
	return c.groups.reader.Err()
}

// Close frees the spool.
func (c *CoGroups) Close() { c.right.Reset() }

// A JoinKind says which values without a partner a join keeps.
type JoinKind struct {
	KeepLeft, KeepRight bool
}

// Pairs calls yield with each pair of a left and a right value of the current key. A
// missing partner is nil; no other value is. It takes the place of NextLeft, and reports
// whether to go on.
func (c *CoGroups) Pairs(kind JoinKind, yield func(key, left, right []byte) bool) bool {
	key, partners := c.Key(), c.right.Len()
	if !c.hasLeft {
		return !kind.KeepRight || c.withEachRight(key, nil, yield)
	}
	if partners == 0 && !kind.KeepLeft {
		return true
	}
	var only []byte
	held, atHand := c.right.AtHand()
	single := atHand && partners == 1
	if single {
		only = notNil(held.At(0))
	}
	for more := c.onLeft; more; more = c.groups.NextValue() {
		if left := c.groups.Value()[1:]; single || partners == 0 {
			more = yield(key, left, only)
		} else {
			more = c.withEachRight(key, left, yield)
		}
		if !more {
			return false
		}
	}
	return true
}

func (c *CoGroups) withEachRight(key, left []byte, yield func(key, left, right []byte) bool) bool {
	finished, err := c.right.Each(func(right []byte) bool { return yield(key, left, notNil(right)) })
	if err != nil {
		c.err = err
	}
	return finished
}

func notNil(value []byte) []byte {
	if value == nil {
		return []byte{}
	}
	return value
}
