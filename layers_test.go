package rddbatch

import (
	"os/exec"
	"strings"
	"testing"
)

// layers lists the packages from the top down, as docs/architecture.md does. An
// entry stands for a package and all below it that have no entry of their own.
var layers = []string{
	"cmd examples integration bench",
	"internal/streaming internal/jobfile internal/builtin internal/fsshell",
	"internal/table",
	"rdd",
	"internal/yarn internal/report",
	"internal/exec",
	"internal/scheduler",
	"internal/graph",
	"shuffle sink internal/database",
	"internal/kafka internal/splitread",
	"inputsplit",
	"sortpartition internal/format internal/stores",
	"source/local source/hdfs source/s3 source/storetest internal/readahead",
	"source internal/column internal/codec internal/process internal/running",
	"internal/memory internal/report/meter internal/scan internal/regex internal/hadoop",
	"internal/retry internal/secret internal/scratch internal/dirsync internal/hive internal/units internal/suggest internal/simd internal/swar internal/stride internal/reuse internal/duckdbtest",
}

// layerOf returns the entry that covers a package, and its row.
func layerOf(path string) (entry string, row int) {
	for i, layer := range layers {
		for name := range strings.FieldsSeq(layer) {
			if strings.HasPrefix(path+"/", name+"/") && len(name) > len(entry) {
				entry, row = name, i
			}
		}
	}
	return entry, row
}

func TestPackagesImportOnlyDownwards(t *testing.T) {
	const module = "github.com/rddbatch/rddbatch/"
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		importer, ok := strings.CutPrefix(paths[0], module)
		if !ok {
			continue
		}
		entry, row := layerOf(importer)
		if entry == "" {
			t.Errorf("%s is in no layer", importer)
		}
		for _, path := range paths[1:] {
			if imported, ours := strings.CutPrefix(path, module); ours {
				if importedEntry, importedRow := layerOf(imported); importedEntry != entry && importedRow <= row {
					t.Errorf("%s imports %s, which is not below it", importer, imported)
				}
			}
		}
	}
}

func TestOnlyProgramsThatAskLinkTheDrivers(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", "./rdd", "./rdd/records").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, driver := range []string{"jackc/pgx", "go-sql-driver", "go-sqlite3", "franz-go"} {
		if strings.Contains(string(linked), driver) {
			t.Errorf("a program that imports only rdd and rdd/records links %s", driver)
		}
	}
}
