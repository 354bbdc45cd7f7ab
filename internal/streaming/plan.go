package streaming

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/streaming/input"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// A Plan is a job and what only the driver can know about it. It is plain data.
type Plan struct {
	Job

	ID                   string // what follows job_ and application_
	InputURIs, OutputURI string
	Splits               []inputsplit.Split
	KeyClass, ValueClass string   // of the input
	Cuts                 [][]byte // the order of the first key of each partition after the first
	OnWorkers            bool     // whether several processes share the splits
}

// plan lists the input. It also returns the job's identity, by which an append
// that has been made before is known.
func (j *Job) plan(ctx context.Context, stores source.Resolver, id string) (_ *Plan, identity []byte, err error) {
	files, err := j.list(ctx, stores)
	if err != nil {
		return nil, nil, err
	}
	p := &Plan{Job: *j, ID: id, OutputURI: resolveURI(ctx, stores, j.Output.URL)}
	var uris []string
	for _, pattern := range j.Inputs {
		uris = append(uris, resolveURI(ctx, stores, pattern))
	}
	p.InputURIs = strings.Join(uris, ",")
	if p.Splits, err = j.Format.Plan(ctx, stores, files); err != nil {
		return nil, nil, err
	}
	schema, err := j.Format.Schema(ctx, stores, files)
	if err != nil {
		return nil, nil, err
	}
	p.KeyClass, p.ValueClass = schema.Key.Name, schema.Value.Name
	mapped := j.Mapper.schema(schema)
	if combined := j.Combiner.schema(mapped); combined != mapped {
		return nil, nil, fmt.Errorf("the combiner must give the classes that the mapper does, %s and %s", mapped.Key.Name, mapped.Value.Name)
	}
	if url := j.Shuffling.CutsURL; url != "" {
		if p.Cuts, err = j.readCuts(forDriver(ctx), stores, mapped.Key); err != nil {
			return nil, nil, fmt.Errorf("the partition file %s: %w", url, err)
		}
	}
	return p, j.identity(files), nil
}

func (j *Job) list(ctx context.Context, stores source.Resolver) ([]inputsplit.File, error) {
	files, err := sink.List(ctx, stores, j.Inputs, inputsplit.ListOptions{Subfolders: j.Subfolders})
	if errors.Is(err, inputsplit.ErrSubfolder) {
		return nil, fmt.Errorf("%w; to read it, add -D mapreduce.input.fileinputformat.input.dir.recursive=true", err)
	}
	for i := range files {
		if f := &files[i]; f.BlockSize == 0 && strings.HasPrefix(f.URL, "s3") {
			f.BlockSize = j.S3BlockSize
		} else if f.BlockSize == 0 {
			f.BlockSize = j.LocalBlockSize
		}
	}
	return files, err
}

// identity covers what the user said and the input, but not the site's settings.
func (j *Job) identity(files []inputsplit.File) []byte {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q\n", j.Arguments)
	for _, file := range files {
		fmt.Fprintf(digest, "%q %d %q\n", file.URL, file.Size, file.Version)
	}
	return digest.Sum(nil)
}

// resolveURI returns the full URI of a location that is known to resolve.
func resolveURI(ctx context.Context, stores source.Resolver, location string) string {
	if store, path, err := stores.Resolve(ctx, location); err == nil {
		return hadoopURI(store.URL(path), location)
	}
	return location
}

// hadoopURI spells a store's URL as Hadoop does. S3 has several schemes, of which
// it keeps the one in the locations that the user typed.
func hadoopURI(url string, typed ...string) string {
	if strings.HasPrefix(url, "/") {
		return "file:" + url
	}
	if rest, ok := strings.CutPrefix(url, "s3://"); ok {
		for _, location := range typed {
			if scheme, _, ok := strings.Cut(location, "://"); ok && strings.HasPrefix(scheme, "s3") {
				return scheme + "://" + rest
			}
		}
	}
	return url
}

func stat(ctx context.Context, stores source.Resolver, url string) (store source.Store, file source.File, err error) {
	store, path, err := stores.Resolve(ctx, url)
	if err == nil {
		file, err = store.Stat(ctx, path)
	}
	return store, file, err
}

func (j *Job) checkShipped(ctx context.Context, stores source.Resolver) error {
	for _, file := range j.Scripts.Files {
		if file.InPlace {
			continue
		}
		if _, _, err := stat(ctx, stores, file.URL); err != nil {
			return fmt.Errorf("cannot ship %s: %w", file.Name, err)
		}
	}
	return nil
}

func (j *Job) readCuts(ctx context.Context, stores source.Resolver, key *record.Class) (cuts [][]byte, err error) {
	store, file, err := stat(ctx, stores, j.Shuffling.CutsURL)
	if err != nil {
		return nil, err
	}
	whole := inputsplit.Piece{File: inputsplit.File{URL: j.Shuffling.CutsURL, File: file}, Length: file.Size}
	var keys record.Feed = func(emit record.Emit) error { return input.Format{Kind: input.Sequence}.Read(ctx, store, whole, emit) }
	err = keys.Each(func(s record.Schema, datum, _ []byte) error {
		cut := s.Key.AppendOrder(nil, datum)
		switch {
		case s.Key != key:
			return fmt.Errorf("its keys are %s, but the mapper's are %s", s.Key.Name, key.Name)
		case len(cuts) > 0 && bytes.Compare(cuts[len(cuts)-1], cut) >= 0:
			return fmt.Errorf("key %d is not greater than the one before it", len(cuts)+1)
		}
		cuts = append(cuts, cut)
		return nil
	})
	if len(cuts) != j.Reducers-1 {
		err = cmp.Or(err, fmt.Errorf("it has %d keys, but %d reducers need %d", len(cuts), j.Reducers, j.Reducers-1))
	}
	return cuts, err
}
