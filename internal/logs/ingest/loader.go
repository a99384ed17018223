package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/logs/accesslog"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/version"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

const (
	hitsPerBatch   = 20_000
	linesPerReport = 1 << 14
	// maxTargetBytes keeps a URL within what can be parsed, even if each byte is escaped.
	maxTargetBytes    = 2500
	maxUserAgentBytes = 500
)

// A loader reads a site's files, one after another. It verifies and stores a batch while it reads the next.
type loader struct {
	Options
	// ownAgents holds the user agents of the site's runs.
	ownAgents []string
	// store is called for one batch at a time.
	store func(context.Context, []traffic.Hit) error
	// progress receives the current file's counts now and then.
	progress func(traffic.Load)

	hosts      *hostFilter
	recognizer *bots.Recognizer
	ids        hitIdentifier
	own        ownAddresses
	calendar   traffic.Calendar
	batch      []claim
	// hasAgents means that some line of the site has a user agent.
	hasAgents bool
	// untrustedForwards counts the hits that have a forwarded address from a peer that is not a trusted proxy.
	untrustedForwards uint64
	// assumedUTC means that a line of the site has had no time zone.
	assumedUTC bool
	// stored delivers the result of the batch in flight. It is nil if no batch is in flight.
	stored chan error
}

// newLoader returns a loader. The caller must call finish after the last file.
func newLoader(options Options, store func(context.Context, []traffic.Hit) error) *loader {
	return &loader{
		Options:    options,
		store:      store,
		progress:   func(traffic.Load) {},
		hosts:      newHostFilter(options.Site, options.Aliases),
		recognizer: options.Verifier.Table.Recognizer(),
		own:        ownAddresses{},
	}
}

// readPath loads the file at path, or stdin if path is "-".
func (l *loader) readPath(ctx context.Context, path string, stdin io.Reader) (traffic.LoadedFile, error) {
	if path == "-" {
		return l.read(ctx, "standard input", interruptible(ctx, stdin))
	}
	file, err := os.Open(path)
	if err != nil {
		problem := fmt.Sprintf("cannot read %s: %v", path, errors.Unwrap(err))
		return traffic.LoadedFile{Load: traffic.Load{File: path}, Error: problem}, nil
	}
	defer file.Close()
	return l.read(ctx, path, file)
}

// interruptible lets Ctrl-C end a wait for a pipe.
func interruptible(ctx context.Context, source io.Reader) io.Reader {
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.CopyBuffer(writer, struct{ io.Reader }{source}, make([]byte, 256<<10))
		writer.CloseWithError(err)
	}()
	return reader
}

// read loads one file. Problems with the file are in the result; an error comes from the store or the context.
func (l *loader) read(ctx context.Context, name string, source io.Reader) (file traffic.LoadedFile, err error) {
	file = traffic.LoadedFile{Load: traffic.Load{File: name}, BadLines: []traffic.BadLine{}}
	log, readErr := accesslog.Open(source, accesslog.Options{Fields: l.Fields})
	if readErr == nil {
		defer log.Close()
		file.Format = log.Format()
		l.ids.reset()
	}
	l.calendar = traffic.Calendar{}
	for n := 1; readErr == nil && err == nil; n++ {
		var entry *accesslog.Entry
		entry, readErr = log.Next()
		if readErr == nil {
			err = l.add(ctx, entry, &file.Load)
		}
		file.Lines = log.Lines()
		if n%linesPerReport == 0 && err == nil {
			l.progress(file.Load)
			err = ctx.Err()
		}
	}
	file.Logged = l.calendar.Spans()
	if log != nil {
		var samples []traffic.BadLine
		file.Bad, samples = log.Bad()
		file.BadLines = append(file.BadLines, samples...)
	}
	if readErr != nil && !errors.Is(readErr, io.EOF) {
		file.Error = fmt.Sprint(name, " ", readErr)
	} else if file.Bad > 0 && file.Bad == file.Lines {
		first := file.BadLines[0]
		file.Error = fmt.Sprintf("%s has no readable line; in line %d, %s", name, first.Line, first.Reason)
	}
	return file, err
}

// ownName lacks the first letter of Crawlsight's name, which may be in either case.
var ownName = []byte(version.Token[1:])

func (l *loader) isOwnAgent(userAgent []byte) bool {
	return bytes.Contains(userAgent, ownName) ||
		slices.ContainsFunc(l.ownAgents, func(own string) bool { return own == string(userAgent) })
}

// add puts a line in the batch if it names a crawler or is signed.
func (l *loader) add(ctx context.Context, e *accesslog.Entry, load *traffic.Load) error {
	host, isOfSite := l.hosts.match(e.Host)
	if !isOfSite {
		return nil
	}
	// Without these a line cannot show a crawler, so its time must not count as one when no crawler came.
	if len(e.UserAgent) > 0 && len(e.Target) > 0 || e.Signed() {
		l.calendar.Add(e.Time)
	}
	l.assumedUTC = l.assumedUTC || e.ZoneUnknown
	l.hasAgents = l.hasAgents || len(e.UserAgent) > 0
	bot, product := l.recognizer.Recognize(e.UserAgent)
	isOurs := bot == nil && l.isOwnAgent(e.UserAgent)
	if len(e.Target) == 0 || bot == nil && !isOurs && !e.Signed() {
		return nil
	}
	c := claim{bot: bot}
	if client, isKnown := l.Proxies.Client(e); isKnown {
		c.client = client
	}
	if isOurs {
		l.own.record(c.client, e.Time)
	}
	u, err := weburl.Parse(l.Site.Origin() + string(e.Target[:min(len(e.Target), maxTargetBytes)]))
	if err != nil {
		return nil
	}
	if e.Signed() {
		c.signature = l.Verifier.verifySignature(ctx, e, l.Site, accesslog.IsVerbatim(load.Format))
	}
	if bot == nil && c.signature.Outcome == "" {
		return nil
	}
	peer, _ := accesslog.Proxies(nil).Client(e)
	id, isNew := l.ids.next(e, peer)
	if !isNew {
		return nil
	}
	c.untrustedForward = len(e.Forwarded) > 0 && peer == c.client
	if c.untrustedForward {
		l.untrustedForwards++
	}
	c.isOwn = l.own.has(c.client, e.Time)
	c.Hit = traffic.Hit{
		ID:        id,
		Time:      e.Time,
		Product:   product,
		UserAgent: text.Clip(string(e.UserAgent), maxUserAgentBytes),
		Host:      host,
		Method:    strings.ToUpper(text.Clip(string(e.Method), 20)),
		Target:    u.RequestURI(),
		Status:    e.Status,
		Bytes:     e.Bytes,
	}
	load.Hits++
	l.batch = append(l.batch, c)
	if len(l.batch) < hitsPerBatch {
		return nil
	}
	return l.flush(ctx)
}

// flush waits for the batch in flight, then verifies and stores the current batch in the background.
func (l *loader) flush(ctx context.Context) error {
	if err := l.wait(); err != nil {
		return err
	}
	batch := l.batch
	l.batch = make([]claim, 0, len(batch))
	stored := make(chan error, 1)
	l.stored = stored
	go func() {
		hits := l.Verifier.verify(ctx, batch)
		if err := ctx.Err(); err != nil {
			stored <- err // the batch's lookups were cancelled, so its verdicts are wrong
			return
		}
		stored <- l.store(ctx, hits)
	}()
	return nil
}

func (l *loader) wait() (err error) {
	if l.stored != nil {
		err = <-l.stored
		l.stored = nil
	}
	return err
}

// finish returns once every hit is stored.
func (l *loader) finish(ctx context.Context) error {
	if err := l.flush(ctx); err != nil {
		return err
	}
	return l.wait()
}
