package lease

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/local"
)

func open(t *testing.T, folder Folder, terms Terms) *Lease {
	terms.Run = NewRun()
	l, err := Open(t.Context(), folder, "out", terms)
	t.Cleanup(l.Abandon)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestFolderNames(t *testing.T) {
	for _, output := range []string{"/t/dt=1", "/t/a%3Ab", "/t/x y+z"} {
		folder := Beside(nil, output).Path
		if back, ok := OutputOf(source.File{Path: folder, IsDir: true}); !ok || back != output || strings.Contains(folder, "=") {
			t.Errorf("%s has the folder %s, which leads back to %s", output, folder, back)
		}
	}
	for _, other := range []string{"/t/_rddbatch-", "/t/_rddbatch-..", "/t/_rddbatch-a%2Fb", "/t/_logs"} {
		if output, ok := OutputOf(source.File{Path: other, IsDir: true}); ok {
			t.Errorf("%s was taken for the control folder of %s", other, output)
		}
	}
}

func TestTellingThatAProcessHasEnded(t *testing.T) {
	if machine() == "" {
		t.Skip("this system does not say which machine it is")
	}
	child := exec.Command("sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	claim := newClaim(time.Minute, false)
	claim.PID = child.Process.Pid
	claim.Birth, _ = birthOf(claim.PID)
	reused, elsewhere := claim, claim
	reused.Birth, elsewhere.Machine = "earlier", "another"
	if claim.isGone("run") || !reused.isGone("run") {
		t.Error("a living process must count, and a later one with its number must not")
	}
	_ = child.Process.Kill()
	_ = child.Wait()
	if !claim.isGone("run") || elsewhere.isGone("run") {
		t.Error("an ended process is gone, but only if it was on this machine")
	}
}

func TestRenewalFindsThatTheRunWasOusted(t *testing.T) {
	lost := make(chan error, 9)
	l := open(t, Beside(local.Store{}, t.TempDir()+"/out"), Terms{Duration: 60 * time.Millisecond, OnLoss: func(err error) { lost <- err }})
	if err := l.Oust(t.Context(), l.Run); err != nil {
		t.Fatal(err)
	}
	if err := <-lost; !errors.Is(err, ErrHeld) {
		t.Fatalf("got %v", err)
	}
	err := l.Do(t.Context(), func(context.Context) error { return errors.New("changed the output") })
	if !errors.Is(err, ErrLost) {
		t.Fatalf("got %v", err)
	}
}

func TestALapsedLeaseIsRenewedIfNoRivalCame(t *testing.T) {
	l := open(t, Beside(local.Store{}, t.TempDir()+"/out"), Terms{Duration: time.Hour})
	l.extend(time.Now().Add(-time.Hour))
	for range 5 {
		if err := l.Ensure(t.Context()); err != nil {
			t.Fatal(err)
		}
		l.extend(time.Now().Add(-time.Hour))
	}
	if files, _ := os.ReadDir(l.Path); len(files) != 3 {
		t.Errorf("got %v, want the claim and two beats", files)
	}
}

func TestAChangeIsCutShortWhenTheLeaseLapses(t *testing.T) {
	l := open(t, Beside(local.Store{}, t.TempDir()+"/out"), Terms{Duration: time.Hour})
	err := l.Do(t.Context(), func(ctx context.Context) error {
		l.extend(time.Now().Add(-time.Hour))
		<-ctx.Done()
		return context.Cause(ctx)
	})
	if !errors.Is(err, errLapsed) {
		t.Fatalf("got %v", err)
	}
}

func TestAChangeLearnsOfALapseBeforeAnyTimerFires(t *testing.T) {
	l := open(t, Beside(local.Store{}, t.TempDir()+"/out"), Terms{Duration: time.Hour})
	err := l.Do(t.Context(), func(ctx context.Context) error {
		if ctx.Err() != nil {
			t.Error("the lease is not in force")
		}
		l.mu.Lock()
		l.term.end = time.Now().Add(-time.Second) // as after a long sleep
		l.mu.Unlock()
		_ = ctx.Err()
		return context.Cause(ctx)
	})
	if !errors.Is(err, errLapsed) {
		t.Errorf("got %v, want the lapse", err)
	}
}

type deniedStore struct{ local.Store }

func (deniedStore) CreateExclusive(_ context.Context, name string, _ []byte) error {
	return &os.PathError{Op: "create", Path: name, Err: os.ErrPermission}
}

func TestADeniedLockSaysWhatToDo(t *testing.T) {
	l, err := Open(t.Context(), Beside(deniedStore{}, "/data/out"), "/data/out", Terms{Run: NewRun()})
	l.Abandon()
	if !errors.Is(err, os.ErrPermission) || !strings.Contains(err.Error(), "in /data/_rddbatch-out. Allow") || strings.Contains(err.Error(), ".claim") {
		t.Errorf("got %v", err)
	}
}
