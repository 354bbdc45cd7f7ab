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
	ours, theirs, err := openPipes()
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(ours)
	supervisor := exec.Command(os.Args[0], supervisorName, "/bin/sh", "sh", "-c", "exit 3")
	supervisor.Env, supervisor.ExtraFiles = append(os.Environ(), nested+"=1"), theirs[lifelineFD:]
	err = supervisor.Run()
	closeAll(theirs)
	if got := readOutcome(ours[reportFD]); err != nil || got.status.ExitStatus() != 3 {
		t.Errorf("got %+v, %v", got, err)
	}
}
