package journal

import (
	"encoding/json"
	"path"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/sink/internal/storeio"
)

func FuzzName(f *testing.F) {
	for _, seed := range []string{"dt=1/part-0", "p=%2F/\xff\x00 +", "s3://lake/out", "%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data, err := json.Marshal(Name(text))
		var back Name
		if err != nil || json.Unmarshal(data, &back) != nil || string(back) != text {
			t.Fatalf("%q came back as %q, %v", text, back, err)
		}
	})
}

func FuzzPlan(f *testing.F) {
	f.Add(`{"version":1,"record":{"outputs":["/o"],"aside":["_SUCCESS","a/../.."],"put":[{"path":"p"}],"drop":["/x"],"last":"."}}`)
	f.Add(`{"version":1,"record":{"outputs":["/o"],"put":[{"path":"p=1/x"}],"last":"_SUCCESS"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := storeio.Decode[plan]([]byte(text))
		if err != nil || p.check() != nil {
			return
		}
		names := append(append(p.Aside, p.Drop...), p.Last)
		for _, file := range p.Put {
			names = append(names, file.Path)
		}
		for _, name := range names {
			if !strings.HasPrefix(path.Clean(name.Under("/data/out"))+"/", "/data/out/") {
				t.Fatalf("%q leads outside the output", name)
			}
		}
	})
}
