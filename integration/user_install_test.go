package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// atAGoDesk returns a desk whose go command has the user's caches and settings.
func atAGoDesk(t *testing.T) *desk {
	d := newDesk(t)
	checkout, err := filepath.Abs("..")
	noError(t, err)
	d.env = append(os.Environ(), "CHECKOUT="+checkout, "GIT_CONFIG_GLOBAL="+d.dir+"/gitconfig", "GOWORK=off")
	return d
}

// The module is fetched into a cache of its own, so that the user's keeps no made-up
// release. The replace lets the build use their cache for all the rest.
const outsideModule = `
module=github.com/rddbatch/rddbatch
git config --global user.name Test
git config --global user.email test@example.com
git config --global "url.file://$PWD/origin.git.insteadOf" https://$module
git init -q --bare origin.git
git --git-dir origin.git --work-tree "$CHECKOUT" add --all
git --git-dir origin.git --work-tree "$CHECKOUT" commit -q -m Release
git --git-dir origin.git tag v0.1.0
GOPRIVATE=$module GOMODCACHE=$PWD/cache go mod download -modcacherw $module@v0.1.0

fetched=$PWD/cache/$module@v0.1.0
mkdir outside
cd outside
cp "$fetched/examples/wordcount/main.go" "$fetched/go.sum" .
go mod init example.com/outside
go mod edit -require $module@v0.1.0 -replace "$module=$fetched"
go run -mod=mod -gcflags "$module/...=-N -l" . ../logs ../counts
`

func TestAModuleOutsideImportsRDDFromAGitURL(t *testing.T) {
	d := atAGoDesk(t)
	d.succeed(outsideModule)
	if got := d.succeed("cat counts/part-*"); inByteOrder(got) != countedWords(d.succeed("cat logs/*")) {
		t.Error(got)
	}
}

func TestEachCommandHasAManualPageWithAllOfItsHelp(t *testing.T) {
	d := atAGoDesk(t)
	d.succeed(`go run -C "$CHECKOUT" -tags manpages ./cmd/rddbatch "$PWD"`)
	words, fonts := regexp.MustCompile(`[\w.:/*#]{4,}`), regexp.MustCompile(`\\f[BIP]`)
	commands := rddbatch(t, nil, "__complete", "")
	if !strings.Contains(commands, "wordcount\t") {
		t.Fatalf("the commands are not listed:\n%s", commands)
	}
	for line := range strings.Lines(commands) {
		name, _, listed := strings.Cut(line, "\t")
		if !listed || name == "help" {
			continue
		}
		page := fonts.ReplaceAllString(textOf(t, d.dir+"/rddbatch-"+name+".1"), "")
		description, _, _ := strings.Cut(rddbatch(t, nil, "help", name), "\nUsage:")
		for _, word := range words.FindAllString(description, -1) {
			if !strings.Contains(page, word) {
				t.Errorf("the page of %s lacks %q", name, word)
			}
		}
	}
}
