package builtin_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/testenv/rulecase"
	"github.com/crawlsight/crawlsight/internal/testenv/testbrowser"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/renderer"
)

var update = flag.Bool("update", false, "record what the browser renders, for -short to replay")

// recordedOrigin replaces the site's origin in a recording, since its port is new each time.
const recordedOrigin = "http://recorded.test"

// renders provides the renders for one rule's cases. They come from a real browser or, with -short,
// from a recording beside the fixture.
type renders struct {
	browser    *renderer.Browser
	recordings []recording
}

type recording struct {
	Case   string          `json:"case"`
	Path   string          `json:"path"`
	Render json.RawMessage `json:"render"`
}

type renderFunc = func(context.Context, *crawl.Crawler, crawl.Policies, weburl.URL) (*pb.PageRendered, error)

func openRenders(t *testing.T, cases []rulecase.Case, browser *renderer.Browser) *renders {
	r := &renders{}
	if !slices.ContainsFunc(cases, rulecase.Case.NeedsBrowser) {
		return r
	}
	path := strings.TrimSuffix(cases[0].Path, ".txt") + ".renders.jsonl"
	if testing.Short() {
		r.read(t, path)
		return r
	}
	testbrowser.Path(t) // it skips the test if there is no browser
	r.browser = browser
	if *update {
		t.Cleanup(func() { r.write(t, path) })
	}
	return r
}

func (r *renders) renderer(t *testing.T, c rulecase.Case, origin string) renderFunc {
	browser := r.browser
	if _, program, found := strings.Cut(c.Field("flags"), "--chrome "); found {
		browser = renderer.NewBrowser(program, 1)
		t.Cleanup(browser.Close)
	}
	return func(ctx context.Context, crawler *crawl.Crawler, p crawl.Policies, u weburl.URL) (*pb.PageRendered, error) {
		if browser == nil {
			return r.replay(ctx, c, crawler, p, u)
		}
		page, err := renderer.RenderOne(ctx, crawler, p, browser, u)
		if err == nil && *update {
			err = r.record(c, u, origin, page)
		}
		return page, err
	}
}

// record leaves out the response, which replay fetches anew, and the ids of links, which depend on the port.
func (r *renders) record(c rulecase.Case, u weburl.URL, origin string, page *pb.PageRendered) error {
	page = proto.CloneOf(page)
	page.Raw, page.Took, page.LinkBlocks = nil, nil, nil
	encoded, err := protojson.Marshal(page)
	encoded = bytes.ReplaceAll(encoded, []byte(origin), []byte(recordedOrigin))
	r.recordings = append(r.recordings, recording{Case: c.Name, Path: u.RequestURI(), Render: encoded})
	return err
}

func (r *renders) replay(
	ctx context.Context, c rulecase.Case, crawler *crawl.Crawler, policies crawl.Policies, u weburl.URL,
) (*pb.PageRendered, error) {
	i := slices.IndexFunc(r.recordings, func(r recording) bool { return r.Case == c.Name && r.Path == u.RequestURI() })
	if i < 0 {
		return nil, fmt.Errorf("no render of %s is recorded; run this test with -update and without -short", u.Path)
	}
	visit, err := crawler.Visit(ctx, &pb.UrlDiscovered{Url: u.String()}, policies)
	if err != nil {
		return nil, err
	}
	page := &pb.PageRendered{}
	err = protojson.Unmarshal(bytes.ReplaceAll(r.recordings[i].Render, []byte(recordedOrigin), []byte(u.Origin())), page)
	page.Raw = visit.Page
	return page, err
}

func (r *renders) read(t *testing.T, path string) {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; run this test with -update and without -short", err)
	}
	for line := range bytes.Lines(content) {
		var next recording
		if err := json.Unmarshal(line, &next); err != nil {
			t.Fatal(err)
		}
		r.recordings = append(r.recordings, next)
	}
}

func (r *renders) write(t *testing.T, path string) {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	for _, next := range r.recordings {
		if err := encoder.Encode(next); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(path, content.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}
