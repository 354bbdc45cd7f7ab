package yarn

import (
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/hadoop/kerberos"
	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/stores"
	"github.com/rddbatch/rddbatch/internal/yarn/api"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/hdfs"
	"github.com/rddbatch/rddbatch/source/local"
)

// staging is an application's place in the user's private folder on HDFS:
//
//	root/binaries/CHECKSUM        stays, for later runs
//	root/APPLICATION/files/N/NAME
//	root/APPLICATION/shuffle/
type staging struct {
	site      conf.Config
	stores    *stores.Resolver
	store     *hdfs.Store
	root, dir string
	shuffle   string // a URL, which may be elsewhere
	tokens    []rpc.Token
	shipped   atomic.Int64
}

// openStaging writes nothing yet. renewer is set on a secure cluster.
func openStaging(ctx context.Context, site conf.Config, renewer string, id api.ApplicationID, shuffleDir string) (_ *staging, err error) {
	s := &staging{site: site, stores: stores.New(site)}
	defer func() {
		if err != nil {
			s.stores.Close()
		}
	}()
	rootURL := site.Qualify(cmp.Or(site.Get(stagingKey), "/"))
	if s.store, s.root, err = s.resolveHDFS(ctx, rootURL); err != nil {
		return nil, err
	}
	s.shuffle = shuffleDir
	user := conf.UserName()
	if renewer != "" {
		if err := s.fetchTokens(ctx, renewer); err != nil {
			return nil, err
		}
		user = kerberos.ShortName()
	}
	if s.root = path.Join(s.root, user, ".rddbatch"); site.Get(stagingKey) == "" {
		s.root = "/user" + s.root
	}
	s.dir = path.Join(s.root, id.String())
	if shuffleDir == "" {
		s.shuffle = s.store.URL(path.Join(s.dir, "shuffle"))
		return s, nil
	}
	store, dir, err := s.stores.Resolve(ctx, shuffleDir)
	if _, isLocal := store.(local.Store); isLocal || err != nil {
		return nil, cmp.Or(err, fmt.Errorf("the folder for map outputs must be on HDFS or S3, but %s is local", shuffleDir))
	}
	s.shuffle = store.URL(path.Join(dir, id.String()))
	return s, nil
}

func (s *staging) resolveHDFS(ctx context.Context, url string) (*hdfs.Store, string, error) {
	if !strings.HasPrefix(url, "hdfs:") {
		return nil, "", fmt.Errorf("YARN fetches the binary from HDFS, but %s is not there; set fs.defaultFS or %s", url, stagingKey)
	}
	store, dir, err := s.stores.Resolve(ctx, url)
	if err != nil {
		return nil, "", err
	}
	return store.(*hdfs.Store), dir, nil
}

// fetchTokens gets the tokens with which containers stand in for the user.
func (s *staging) fetchTokens(ctx context.Context, renewer string) error {
	const renewerField, tokenField = 1, 1
	urls := append([]string{s.store.URL("/"), s.site.Get("fs.defaultFS"), s.shuffle}, s.site.List("mapreduce.job.hdfs-servers")...)
	have := map[string]bool{}
	for _, url := range urls {
		if !strings.HasPrefix(url, "hdfs:") {
			continue
		}
		store, _, err := s.resolveHDFS(ctx, url)
		if err != nil {
			return err
		}
		service := store.TokenServices(ctx)[0]
		if have[service] {
			continue
		}
		response, callErr := store.Call(ctx, "getDelegationToken", wire.Message{}.Text(renewerField, renewer))
		fields, parseErr := wire.Parse(response)
		token, err := rpc.ParseToken(fields, tokenField)
		if err = cmp.Or(callErr, parseErr, err); err != nil {
			return fmt.Errorf("getting a delegation token for %s: %w", store.URL(""), err)
		}
		token.Service, have[service] = service, true
		s.tokens = append(s.tokens, token)
	}
	return nil
}

// folders returns the URLs of all that must go when the application ends.
func (s *staging) folders() []string {
	if own := s.store.URL(s.dir); !strings.HasPrefix(s.shuffle, own) {
		return []string{s.shuffle, own}
	}
	return []string{s.store.URL(s.dir)}
}

// makePrivate makes a folder that only the user can enter, or fails if it is another's.
func makePrivate(ctx context.Context, store *hdfs.Store, dir string) error {
	const pathField, permissionField, bitsField = 1, 2, 1
	if err := store.MkdirAll(ctx, dir); err != nil {
		return fmt.Errorf("%w; make that folder, or set %s", err, stagingKey)
	}
	_, err := store.Call(ctx, "setPermission", wire.Message{}.Text(pathField, dir).Bytes(permissionField, wire.Message{}.Uint(bitsField, 0o700)))
	return err
}

const binaryAdvice = "build it for the nodes, and name it in " + binaryKey

// prepare makes the folders, and returns the binary's place in them.
func (s *staging) prepare(ctx context.Context) (api.File, error) {
	name := cmp.Or(s.site.Get(binaryKey), ownBinary())
	binary, err := os.Open(name)
	if err != nil {
		return api.File{}, fmt.Errorf("cannot ship the binary: %s", err.Error())
	}
	defer binary.Close()
	if _, err := elf.NewFile(binary); err != nil {
		return api.File{}, fmt.Errorf("%s is for another platform than Linux; %s", name, binaryAdvice)
	}
	if err := makePrivate(ctx, s.store, s.root); err != nil {
		return api.File{}, err
	}
	if store, dir, _ := s.stores.Resolve(ctx, s.shuffle); len(s.folders()) > 1 {
		if store, ok := store.(*hdfs.Store); ok {
			if err := makePrivate(ctx, store, dir); err != nil {
				return api.File{}, err
			}
		}
	}
	file, err := s.keepBinary(ctx, binary)
	return api.File{Authority: strings.TrimPrefix(s.store.URL(""), "hdfs://"), Path: file.Path, Size: file.Size, ModTime: file.ModTime}, err
}

// ownBinary names the running program, even if a deployment has replaced its file.
func ownBinary() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	own, _ := os.Executable() // without one, opening fails
	return own
}

// keepBinary uploads a binary unless an earlier run has.
func (s *staging) keepBinary(ctx context.Context, binary *os.File) (source.File, error) {
	checksum := xxh3.New()
	size, err := io.Copy(checksum, binary)
	if err != nil {
		return source.File{}, err
	}
	kept := path.Join(s.root, "binaries", fmt.Sprintf("%x", checksum.Sum128().Bytes()))
	if file, err := s.store.Stat(ctx, kept); !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	fresh := path.Join(s.dir, "binary")
	if err := cmp.Or(s.store.MkdirAll(ctx, path.Dir(kept)), s.upload(ctx, io.NewSectionReader(binary, 0, size), fresh)); err != nil {
		return source.File{}, err
	}
	if err := s.store.Rename(ctx, fresh, kept); err != nil && !errors.Is(err, fs.ErrExist) { // another run may be first
		return source.File{}, err
	}
	return s.store.Stat(ctx, kept)
}

// upload tries again if a DataNode fails, and then avoids it.
func (s *staging) upload(ctx context.Context, contents io.ReadSeeker, name string) error {
	return retry.Policy{First: 100 * time.Millisecond, Longest: time.Second, Patience: 20 * time.Second}.Do(ctx, func() error {
		if _, err := contents.Seek(0, io.SeekStart); err != nil {
			return retry.Permanent(err)
		}
		w, err := s.store.Create(ctx, name)
		if err != nil {
			return err
		}
		defer w.Abort()
		if _, err := io.Copy(w, contents); err != nil {
			return err
		}
		return w.Close()
	})
}

func (s *staging) ship(ctx context.Context, name string) (url string, err error) {
	target := path.Join(s.dir, "files", fmt.Sprint(s.shipped.Add(1)), filepath.Base(name))
	if err := makePrivate(ctx, s.store, s.root); err != nil {
		return "", err
	}
	return s.store.URL(target), s.uploadTree(ctx, name, target)
}

// uploadTree follows links. One that leads in a circle ends at the system's limit.
func (s *staging) uploadTree(ctx context.Context, name, target string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	children, err := file.Readdirnames(0)
	if err != nil {
		return s.upload(ctx, file, target)
	}
	err = s.store.MkdirAll(ctx, target)
	for i := 0; i < len(children) && err == nil; i++ {
		err = s.uploadTree(ctx, filepath.Join(name, children[i]), path.Join(target, children[i]))
	}
	return err
}

// forgotten is the age at which the folder of an application that YARN does not
// know is deleted. A younger one may be about to be submitted, or on another cluster.
const forgotten = 7 * 24 * time.Hour

// sweep deletes what is left when a launcher and its master both die. What it
// cannot, the next run may.
func (s *staging) sweep(ctx context.Context, client *api.Client) {
	for _, folder := range s.folders() {
		store, own, err := s.stores.Resolve(ctx, folder)
		if err != nil {
			continue
		}
		siblings, _ := store.List(ctx, path.Dir(own))
		for _, sibling := range siblings {
			if id, ok := api.ParseApplicationID(path.Base(sibling.Path)); ok && sibling.Path != own {
				report, _ := client.Report(ctx, id)
				if report.HasEnded || report.IsUnknown && sibling.ModTime.Unix() > 0 && time.Since(sibling.ModTime) > forgotten {
					_ = store.RemoveAll(ctx, sibling.Path)
				}
			}
		}
	}
}

func (s *staging) close(ctx context.Context) error {
	return errors.Join(removeFolders(ctx, s.stores, s.folders()), s.stores.Close())
}

func removeFolders(ctx context.Context, stores source.Resolver, urls []string) (failures error) {
	for _, url := range urls {
		store, dir, err := stores.Resolve(ctx, url)
		if err == nil {
			err = store.RemoveAll(ctx, dir)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
