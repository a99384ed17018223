package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/check"
	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/textfile"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/urllist"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file reads what --urls names.

// input reads the URL and a file's list. Without a URL, the first entry of the list names the site.
func (au *auditor) input(args []string) (target weburl.Typed, list []weburl.URL, err error) {
	if len(args) > 0 {
		if target, err = parseTarget(args[0]); err != nil {
			return target, nil, err
		}
	}
	switch {
	case au.listFile == "":
		return target, nil, nil
	case au.isListOnWeb():
		u, err := weburl.Parse(au.listFile)
		if err != nil {
			return target, nil, badInputf("--urls: %w", err)
		}
		au.listSitemaps, au.listFile = []weburl.URL{u}, u.WithPath(u.Path).String() // the query may hold a secret
	default:
		content, err := textfile.Whole(au.listFile, au.stdin, urllist.MaxBytes)
		if err != nil {
			return target, nil, badInput{err}
		}
		if list, au.listSitemaps, err = parseList(au.listFile, content, target.URL); err != nil {
			return target, nil, badInput{err}
		}
	}
	if len(args) == 0 {
		target.URL = slices.Concat(list[:min(len(list), 1)], au.listSitemaps)[0].WithPath("/")
	}
	return target, list, au.redactList(&target, list)
}

func (au *auditor) isListOnWeb() bool {
	return strings.HasPrefix(au.listFile, "http://") || strings.HasPrefix(au.listFile, "https://")
}

func (au *auditor) redactList(target *weburl.Typed, list []weburl.URL) error {
	if err := target.Secrets.RedactList(list, au.publicParams); err != nil {
		return badInputf("%s: %w; split the list, or use --public-param if their values may be stored", au.listFile, err)
	}
	return nil
}

// parseList returns a file's pages and, if it is an index, its sitemaps.
func parseList(name string, content []byte, site weburl.URL) (pages, sitemaps []weburl.URL, err error) {
	const gzipMagic = "\x1f\x8b"
	plain, err := textfile.Decode(name, content)
	switch {
	case bytes.HasPrefix(content, []byte(gzipMagic)) && !strings.Contains(name, ".csv"):
		pages, sitemaps, err = parseSitemap(content)
	case gsc.IsArchive(content):
		pages, err = pagesOfExport(name, content)
		return pages, nil, err
	case err != nil:
		return nil, nil, err
	case strings.HasPrefix(strings.TrimSpace(plain), "<"):
		pages, sitemaps, err = parseSitemap(content)
	default:
		// An export may have a row with a total.
		if pages, err = urllist.Parse(plain, site); err != nil {
			if exported, exportErr := pagesOfExport(name, content); exportErr == nil {
				return exported, nil, nil
			}
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	return pages, sitemaps, nil
}

// pagesOfExport returns the pages in Search Console's download, by their impressions.
func pagesOfExport(name string, content []byte) (pages []weburl.URL, err error) {
	export, err := gsc.Read(name, content, gsc.Columns{}, weburl.URL{})
	for _, url := range sorted.LargestFirst(export.Pages) {
		pages = append(pages, weburl.FromString(url))
	}
	return pages, err
}

func parseSitemap(content []byte) (pages, sitemaps []weburl.URL, err error) {
	var entries check.Entries
	summary, err := sitemap.Read(bytes.NewReader(content), urllist.MaxBytes, func(entry sitemap.Entry) error {
		u, err := weburl.Parse(entry.Loc)
		if err != nil {
			return fmt.Errorf("line %d: %w", entry.Line, err)
		}
		return entries.Add(u, entry)
	})
	if err == nil {
		err = check.RequireWhole(summary)
	}
	if err == nil && summary.Entries == 0 {
		err = errors.New("it contains no URL")
	}
	return entries.Pages, entries.Sitemaps, err
}

// completeList adds the pages of the sitemaps and feeds that --urls leads to.
func (au *auditor) completeList(
	ctx context.Context, settings *pb.Settings, target *weburl.Typed, list []weburl.URL,
) ([]weburl.URL, error) {
	if len(au.listSitemaps) == 0 {
		return list, nil
	}
	own := proto.CloneOf(settings)
	own.NamedUrl, own.StartUrl = target.String(), target.String()
	if au.isListOnWeb() { // the user has named that host too
		own.AllowPrivate = append(own.AllowPrivate, privateEntriesOf(au.listSitemaps[0])...)
	}
	au.status.Status("Reading %s", au.listFile)
	pages, err := check.ListedPages(ctx, own, au.listSitemaps)
	if err != nil {
		return nil, badInputf("--urls: %w", err)
	}
	err = au.redactList(target, pages)
	settings.UrlSecrets = target.Secrets
	return append(list, pages...), err
}
