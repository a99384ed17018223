package renderer_test

import (
	"context"
	"testing"

	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testbrowser"
	"github.com/crawlsight/crawlsight/internal/testenv/testbus"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/renderer"
)

func TestAnotherProcessCanHaveAPageRendered(t *testing.T) {
	t.Parallel()
	browser := renderer.NewBrowser(testbrowser.Path(t), 1)
	t.Cleanup(browser.Close)
	site := testsite.New(t, "127.0.0.1", `-- /robots.txt
User-agent: *
Disallow: /private
-- /
<title>Before</title><script>document.title = "After"</script>
-- /private`)
	broker := testbus.Broker(t)
	watcher, service := testbus.Connect(t, broker), testbus.Connect(t, broker)
	render := func(path string) *pb.PageRendered {
		request := &pb.RenderRequest{Url: site.URL + path, Settings: testenv.Settings(site.URL + "/")}
		page, err := watcher.RequestRender(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		return page
	}
	page := render("/")
	if page.Outcome != pb.RenderOutcome_RENDER_OUTCOME_NO_BROWSER {
		t.Errorf("without a renderer, got %v", page)
	}
	testenv.Background(t, func(ctx context.Context) error {
		return renderer.Run(ctx, renderer.Deps{Bus: service, Limiter: service.Limiter(), Browser: browser})
	})
	testenv.Await(t, "the renderer", func() bool {
		page = render("/")
		return page.Outcome != pb.RenderOutcome_RENDER_OUTCOME_NO_BROWSER
	})
	if page.Raw.GetFacts().GetTitle() != "Before" || page.Rendered.GetTitle() != "After" {
		t.Errorf("got %v", page)
	}
	if page := render("/private"); page.Rendered != nil || len(site.Requests("/private")) > 0 {
		t.Errorf("a disallowed page gave %v", page)
	}
}
