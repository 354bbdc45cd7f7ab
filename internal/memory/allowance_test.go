package memory

import "testing"

func TestAllowancesShareAPartOfTheAccount(t *testing.T) {
	account := NewBudget(32 << 20).Open(32 << 20)
	defer account.Close()
	first, second := account.NewAllowance(), account.NewAllowance()
	if !first.Take(700<<10) || second.Take(700<<10) || !second.Take(300<<10) {
		t.Error("the two should have had 1 MB between them")
	}
	if first.Close(); !second.Take(700 << 10) {
		t.Error("what one gave back was refused to the other")
	}
	if second.Close(); account.used != 0 {
		t.Errorf("%d bytes are still charged", account.used)
	}
}
