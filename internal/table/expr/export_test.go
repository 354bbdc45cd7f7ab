package expr

// Unshared returns e with nothing in it that a team would share.
func Unshared(e *Expr) *Expr {
	plain := *e
	plain.called, plain.args = false, mapped(e.args, Unshared)
	return &plain
}
