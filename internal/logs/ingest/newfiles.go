package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/logs/accesslog"
	"github.com/crawlsight/crawlsight/internal/logs/source"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/store"
)

// This file loads the files of a folder or a bucket that have not been loaded before.

const (
	// filesPerBatch bounds the memory of a load, and what an interrupted load repeats.
	filesPerBatch = 1000
	// maxFileAge leaves out the files that are too old for any finding.
	maxFileAge = (traffic.Days + 1) * traffic.Day
	// maxQuietTime is how long a location may get no usable file. After that its logs raise no alert.
	maxQuietTime = 3 * traffic.Day
	// maxProblems is how many rejected files a load names.
	maxProblems = 20
	// maxFailuresInARow ends a load from a server that is down.
	maxFailuresInARow = 5
)

// LoadNew loads what is new or changed at some locations, for the site with a name, and joins it to the site's runs.
// A location that fails does not hold up the others, so the result counts even if there is an error.
func LoadNew(
	ctx context.Context, db *store.Store, name string, options Options, locations []string,
) (total traffic.NewLogs, err error) {
	for _, location := range locations {
		load := newFilesLoad{db: db, total: &total, known: db.LogFiles(name, options.digest(location))}
		err = errors.Join(err, load.run(ctx, options, location))
	}
	for _, list := range options.Verifier.Lists() {
		if list.Error != "" {
			total.Notes = append(total.Notes, fmt.Sprintf("%s could not be verified by address: %s", list.Bot, list.Error))
		}
	}
	if total.Files > 0 && ctx.Err() == nil {
		_, joinErr := (&Result{Site: options.Site.Origin()}).Join(ctx, db)
		err = errors.Join(err, joinErr)
	}
	return total, err
}

// digest changes with the options that decide how lines are read and verified,
// so that correcting one loads the files again.
func (o Options) digest(location string) uint64 {
	ranges := o.Verifier.Ranges
	return xxh3.HashString(fmt.Sprintln(
		location, traffic.SiteKey(o.Site), o.Aliases, o.Proxies, o.Fields, ranges.Dir, ranges.Offline,
	))
}

// A newFilesLoad is the load of one location.
type newFilesLoad struct {
	db     *store.Store
	known  store.LogFiles
	total  *traffic.NewLogs
	loader *loader

	// newest is the time of any file, and newestUsable that of a file that has usable requests.
	newest, newestUsable time.Time
	batch                []source.File
	// unusable holds the versions of the files that have nothing usable, and failed some of those files.
	// They count as loaded only if the whole load does not fail, so that a wrong setting fails every time.
	unusable []uint64
	failed   []traffic.LoadedFile
	isUsable bool
	// readErr is about the first file that could not be fetched. It is tried again next time, and the others still load.
	readErr        error
	failuresInARow int
}

func (l *newFilesLoad) run(ctx context.Context, options Options, location string) error {
	from, err := source.Open(ctx, location)
	if err != nil {
		return err
	}
	defer from.Close()
	if l.loader, err = openLoader(ctx, l.db, options); err != nil {
		return err
	}
	listErr := from.Each(ctx, func(file source.File) error {
		l.newest = traffic.Later(l.newest, file.ModifiedAt)
		if time.Since(file.ModifiedAt) > maxFileAge {
			return nil
		}
		l.batch = append(l.batch, file)
		if len(l.batch) < filesPerBatch {
			return nil
		}
		return l.loadBatch(ctx)
	})
	if err := l.loadBatch(ctx); err != nil {
		return cmp.Or(listErr, err)
	}
	if err := l.checkUsable(); err != nil {
		return cmp.Or(listErr, l.readErr, fmt.Errorf("%s: %w", from, err))
	}
	l.total.Notes = append(l.total.Notes, l.loader.notes()...)
	return cmp.Or(listErr, l.readErr, l.known.Add(ctx, l.unusable, false), l.checkRecent(from))
}

// checkRecent fails if logs no longer arrive.
func (l *newFilesLoad) checkRecent(from source.Source) error {
	switch age := time.Since(cmp.Or(l.newestUsable, l.newest)); {
	case l.newest.IsZero():
		return InputError(fmt.Sprintf("there is no file in %s", from))
	case age > maxQuietTime:
		return InputError(fmt.Sprintf("%s has had no new access log for %s", from, text.Span(age)))
	}
	return nil
}

// checkUsable fails if the new files have lines and no usable request.
func (l *newFilesLoad) checkUsable() error {
	// A quiet site may have no new line in the logs that it shares with other sites, or only in its error log.
	isQuiet := l.loader.hosts.hasOnlyOthers() || !slices.ContainsFunc(l.failed, func(f traffic.LoadedFile) bool {
		return !strings.HasSuffix(f.Error, accesslog.ErrErrorLog.Error())
	})
	if l.isUsable || isQuiet && !l.newestUsable.IsZero() {
		return nil
	}
	return l.loader.whyNothingIsUsable(l.failed)
}

func (l *newFilesLoad) loadBatch(ctx context.Context) error {
	batch := l.batch
	l.batch = nil
	versions := make([]uint64, len(batch))
	for i, file := range batch {
		versions[i] = xxh3.HashString(file.Version)
	}
	wasUsable, err := l.known.Among(ctx, versions)
	if err != nil {
		return err
	}
	var loads []traffic.Load
	var loaded []uint64
	for i, file := range batch {
		if usable, isKnown := wasUsable[versions[i]]; isKnown {
			if usable {
				l.newestUsable = traffic.Later(l.newestUsable, file.ModifiedAt)
			}
			continue
		}
		result, err := l.read(ctx, file)
		if errors.Is(err, source.ErrRotated) {
			continue
		}
		if _, isOfFile := errors.AsType[InputError](err); isOfFile && ctx.Err() == nil {
			l.failuresInARow++
			l.readErr = cmp.Or(l.readErr, err)
			if l.failuresInARow == maxFailuresInARow {
				break
			}
			continue
		}
		if err != nil {
			return err
		}
		l.failuresInARow = 0
		l.count(result)
		if len(result.Logged) > 0 {
			loads = append(loads, result.Load)
			loaded = append(loaded, versions[i])
			l.isUsable = true
			l.newestUsable = traffic.Later(l.newestUsable, file.ModifiedAt)
			continue
		}
		l.unusable = append(l.unusable, versions[i])
		if result.Lines > 0 || result.Error != "" {
			l.failed = append(l.failed[:min(len(l.failed), maxProblems)], result)
		}
	}
	// A file counts as loaded only once its hits and its time spans are stored.
	if err := l.loader.finish(ctx); err != nil {
		return err
	}
	if err := l.db.AddLoads(ctx, l.loader.Site, loads); err != nil {
		return err
	}
	if err := l.known.Add(ctx, loaded, true); err != nil {
		return err
	}
	if l.failuresInARow >= maxFailuresInARow {
		return l.readErr
	}
	return nil
}

func (l *newFilesLoad) count(file traffic.LoadedFile) {
	l.total.Lines += file.Lines
	l.total.Bad += file.Bad
	l.total.Hits += file.Hits
	if len(file.Logged) > 0 {
		l.total.Files++
	}
	if file.Error != "" && len(l.total.Rejected) < maxProblems {
		l.total.Rejected = append(l.total.Rejected, file.Error)
	}
}

// read returns an InputError if the file could not be fetched whole. What is wrong with its content is in the result.
func (l *newFilesLoad) read(ctx context.Context, file source.File) (result traffic.LoadedFile, err error) {
	content, err := file.Open(ctx)
	if errors.Is(err, source.ErrRotated) {
		return result, err
	} else if err != nil {
		return result, InputError(fmt.Sprintf("cannot read %s: %v", file.Name, err))
	}
	defer content.Close()
	transfer := &watchedReader{Reader: content}
	if result, err = l.loader.read(ctx, file.Name, transfer); err == nil && transfer.err != nil {
		err = InputError(fmt.Sprintf("cannot read %s: %v", file.Name, transfer.err))
	}
	return result, err
}

// A watchedReader tells a broken transfer from a damaged file.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
