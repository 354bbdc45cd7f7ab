package process

import (
	"os"
	"os/exec"
	"testing"
)

func TestTheSupervisorNeedsNoNameOfItsOwn(t *testing.T) {
	const nested = "RDDBATCH_TEST_NESTED"
	if os.Getenv(nested) != "" {
		t.Fatal("the program started over")
	}
	supervisor := exec.Command(os.Args[0], supervisorName)
	supervisor.Env = append(os.Environ(), nested+"=1")
	if output, err := supervisor.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("got %q, and %v", output, err)
	}
}
