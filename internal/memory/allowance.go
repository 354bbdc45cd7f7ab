package memory

// An Allowance is Go heap for remembering things, which only makes a task faster. All
// those of one account together get a small part of its share.
type Allowance struct {
	account *Account
	taken   int64
}

// NewAllowance returns an allowance of which nothing is taken yet.
func (a *Account) NewAllowance() *Allowance { return &Allowance{account: a} }

// Take reserves n more bytes, and reports whether there was room.
func (l *Allowance) Take(n int64) bool {
	a := l.account
	if a.allowed.Add(n) > min(a.share/32, 16<<20) {
		a.allowed.Add(-n)
		return false
	}
	l.taken += n
	a.Reserve(n)
	return true
}

// Close gives back all that was taken.
func (l *Allowance) Close() {
	if l.taken > 0 {
		l.account.allowed.Add(-l.taken)
		l.account.Release(l.taken)
		l.taken = 0
	}
}
