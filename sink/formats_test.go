package sink_test

import (
	"os"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/sink"
)

const deadRun = "_rddbatch-out/20260301T020000Z-aaaaaaaaaa"

// leftByVersion1 is what a run on another host left when it died in the middle
// of a replace. Every later release must recover it.
func leftByVersion1(t *testing.T, more files) site {
	s := newSite(t, &world{}, t.TempDir())
	all := files{
		deadRun + ".claim":                  `{"version":1,"record":{"host":"far","pid":7,"started":"2026-03-01T02:00:00Z","lease_ms":30000,"machine":"x","birth":"1"}}`,
		deadRun + ".turn":                   "",
		deadRun + ".held":                   "",
		deadRun + ".journal":                `{"version":1,"record":{"outputs":["` + s.dir + `/out"],"index":0,"aside":["."],"last":"."}}`,
		deadRun + ".work/swap/old/0/part-0": "old",
		deadRun + ".work/swap/new/part-0":   "new",
	}
	s.put(all)
	s.put(more)
	return s
}

func (s site) lapse() site {
	for name := range s.read() {
		s.must(os.Chtimes(s.dir+"/"+name, time.Time{}, time.Now().Add(-time.Minute)))
	}
	return s
}

func (s site) recover() ([]string, error) { return sink.Recover(s.Context(), s.world, s.root+"/out") }

func TestRecoveringFromVersion1(t *testing.T) {
	for content, more := range map[string]files{"old": nil, "new": {deadRun + ".outcome": `{"version":1,"record":{"committed":true}}`}} {
		s := leftByVersion1(t, more)
		_, err := s.recover()
		s.wantError(err, sink.ErrHeld, "process 7 on far")
		did, err := s.lapse().recover()
		s.must(err)
		s.want(files{"out/part-0": content})
		verb := map[string]string{"old": "undid the publishing of", "new": "finished publishing for"}[content]
		if len(did) != 1 || did[0] != s.dir+"/out: "+verb+" run 20260301T020000Z-aaaaaaaaaa" {
			t.Errorf("got %q", did)
		}
	}
}

func TestJournalsThatAreRefused(t *testing.T) {
	for want, journal := range map[string]string{
		"upgrade rddbatch":   `{"version":2,"record":"anything"}`,
		"damaged record":     `{"version":1,"rec`,
		"no output 3":        `{"version":1,"record":{"outputs":["/x"],"index":3}}`,
		"outside the output": `{"version":1,"record":{"outputs":["/x"],"aside":["..%2Fother"]}}`,
	} {
		s := leftByVersion1(t, files{deadRun + ".journal": journal}).lapse()
		_, err := s.recover()
		s.wantError(err, nil, want)
		if s.read()[deadRun+".work/swap/old/0/part-0"] != "old" {
			t.Error("the old data is gone")
		}
	}
}

func TestRecoveryKeepsWhatAppearedInTheGap(t *testing.T) {
	s := leftByVersion1(t, files{"out/theirs": "theirs"}).lapse()
	_, err := s.recover()
	s.wantError(err, nil, "move it away")
	s.must(os.Remove(s.dir + "/out/theirs"))
	_, err = s.recover()
	s.must(err)
	s.want(files{"out/part-0": "old"})
}

func TestAnOutcomeOnAnotherHostsDiskIsNotGuessed(t *testing.T) {
	journal := `{"version":1,"record":{"outputs":["/no/such/first","s3://b/out"],"index":1,"host":"far","aside":["."],"last":"."}}`
	s := leftByVersion1(t, files{deadRun + ".journal": journal}).lapse()
	_, err := s.recover()
	s.wantError(err, nil, "beside /no/such/first on far")
	s.put(files{deadRun + ".outcome": `{"version":1,"record":{"committed":true}}`})
	_, err = s.tryBegin("out")
	s.wantError(err, sink.ErrExists, "")
	s.want(files{"out/part-0": "new"})
}

func TestLeaseSetting(t *testing.T) {
	t.Setenv("RDDBATCH_LEASE", "1s")
	s := newSite(t, &world{}, t.TempDir())
	_, err := s.tryBegin("out")
	s.wantError(err, nil, "3s or more")
}
