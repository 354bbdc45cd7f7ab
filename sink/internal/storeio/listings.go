package storeio

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/source"
)

// Listings answers many questions about paths with one listing per folder.
type Listings struct {
	store   source.Store
	folders map[string][]source.File
}

// NewListings returns an empty set of listings.
func NewListings(store source.Store) *Listings {
	return &Listings{store, map[string][]source.File{}}
}

// Find describes the file or folder at name. It returns nil if there is none.
func (l *Listings) Find(ctx context.Context, name string) (*source.File, error) {
	dir := path.Dir(name)
	children, listed := l.folders[dir]
	if !listed {
		var err error
		if children, err = List(ctx, l.store, dir); err != nil {
			return nil, err
		}
		l.folders[dir] = children
	}
	i, found := slices.BinarySearchFunc(children, name, func(child source.File, name string) int {
		return strings.Compare(child.Path, name)
	})
	if !found {
		return nil, nil
	}
	return &children[i], nil
}
