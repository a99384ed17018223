package diff

import (
	"context"
	"maps"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/store"
)

// Change returns the change or the uncompared finding that has a key, or nil.
func (c *Comparison) Change(key string) *Change {
	all := slices.Concat(c.Changes, c.Uncompared)
	if at := slices.IndexFunc(all, func(change Change) bool { return change.Key == key }); at >= 0 {
		return &all[at]
	}
	return nil
}

// EachPage streams the pages of some changes, sorted by URL. It omits pages that only the earlier run has.
func (c *Comparison) EachPage(
	ctx context.Context, changes []Change, span store.URLRange, each func(url string, change *Change) error,
) error {
	byKey := map[string]*Change{}
	classPairs := map[[2]pageclass.ID]bool{}
	for i, change := range changes {
		if entry := c.tally[change.Key]; entry != nil {
			byKey[change.Key] = &changes[i]
			maps.Copy(classPairs, entry.classPairs)
		}
	}

	// Pages that agree in these fields have the same changes.
	type cacheKey struct {
		before pageclass.ID
		lastCheckKey
		passed, known, collapsed bool
		year                     uint16
		template, section        string
	}
	cache := map[cacheKey][]*Change{}
	wanted := slices.Collect(maps.Keys(classPairs))
	return c.db.PairedPages(ctx, c.runs, wanted, span, func(pair store.Pair) error {
		key := cacheKey{
			pair.Before, lastCheckKey{pair.After, pair.Key, pair.Last},
			pair.Skipped, pair.Known, pair.Collapsed, pair.Year, pair.Template, pair.Section,
		}
		ofPage, isCached := cache[key]
		if !isCached {
			p, err := c.classPair(pair)
			if err != nil {
				return err
			}
			for _, onPage := range p.changes() {
				if change := byKey[onPage.key()]; change != nil {
					ofPage = append(ofPage, change)
				}
			}
			cache[key] = ofPage
		}
		for _, change := range ofPage {
			if err := each(pair.URLs[0], change); err != nil {
				return err
			}
		}
		return nil
	})
}
