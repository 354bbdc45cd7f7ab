package secret

import (
	"os"
	"slices"
	"testing"
)

func TestAWorkerHasTheDriversLatestValueOutsideItsEnvironment(t *testing.T) {
	const name = "RDDBATCH_TEST_LOGIN"
	defer func() { noted, adopted = nil, map[string]string{} }()
	for _, value := range []string{"", "old", "old", "new", "old"} {
		if t.Setenv(name, value); Getenv(name) != value {
			t.Errorf("the driver has %q, want %q", Getenv(name), value)
		}
	}
	if want := []Variable{{name, "new"}, {name, "old"}}; !slices.Equal(Noted(1), want) {
		t.Errorf("noted %v, want %v", Noted(1), want)
	}
	t.Setenv(name, "the node's")
	if Adopt(Noted(0)); Getenv(name) != "old" || os.Getenv(name) != "the node's" {
		t.Errorf("the worker has %q, and its children %q", Getenv(name), os.Getenv(name))
	}
}
