package supervisor

import (
	"bytes"
	"os"
	"os/exec"
	"reflect"
	"testing"
)

func TestTheSupervisorNeedsNoNameOfItsOwn(t *testing.T) {
	const nested = "RDDBATCH_TEST_NESTED"
	if os.Getenv(nested) != "" {
		t.Fatal("the program started over")
	}
	supervisor := exec.Command(os.Args[0], Name)
	supervisor.Env = append(os.Environ(), nested+"=1")
	if output, err := supervisor.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("got %q, and %v", output, err)
	}
}

func TestAnOrderArrivesWholeOrNotAtAll(t *testing.T) {
	want := Order{Path: "/bin/a b", Args: []string{"", "\n1\n", " \r\n\xff"}, Env: []string{"A=\x00B=2"}}
	var sent bytes.Buffer
	if err := want.Send(&sent); err != nil {
		t.Fatal(err)
	}
	for n := range sent.Len() {
		if got, err := readOrder(bytes.NewReader(sent.Bytes()[:n])); err == nil {
			t.Errorf("%d bytes gave %q", n, got)
		}
	}
	if got, err := readOrder(&sent); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, and %v", got, err)
	}
}
