package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/store"
)

// StatusQuery requests a site's status.
type StatusQuery struct {
	Name string `query:"name" maxLength:"10000" doc:"A site's name or host, or a run; by default the site audited last"`
}

// Site finds a site by its name, its host or one of its runs. If name is empty, it returns the site audited last.
func (r Reader) Site(ctx context.Context, name string) (store.Site, error) {
	typed, _ := weburl.ParseTyped(name) // a name need not be a URL
	site, err := r.Store.Site(ctx, name, typed.Host)
	if errors.Is(err, store.ErrNoStatus) && name == "" {
		err = NotFound("no site has been audited yet")
	} else if errors.Is(err, store.ErrNoStatus) {
		err = NotFound(fmt.Sprintf("there is no scored run of a site %q", name))
	}
	return site, err
}

// Status returns a site as it is known now.
func (r Reader) Status(ctx context.Context, query StatusQuery) (*report.Status, error) {
	statuses, err := r.statuses(ctx, query.Name, 1)
	if err != nil {
		return nil, err
	}
	return statuses[0], nil
}

// statuses returns a site's status after each of its last runs, the oldest first.
func (r Reader) statuses(ctx context.Context, name string, limit int) ([]*report.Status, error) {
	site, err := r.Site(ctx, name)
	if err != nil {
		return nil, err
	}
	return r.Store.Statuses(ctx, site, limit)
}
