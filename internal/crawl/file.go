package crawl

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"

	"github.com/crawlsight/crawlsight/internal/fetch"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/internal/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

var firstTag = regexp.MustCompile(`(?is)^\x{FEFF}?\s*(?:<\?xml.*?>\s*)?(?:<!--.*?-->\s*)*<(?:(!doctype html|html|head|body|meta|title|script)|main|div|h1|p)\b`)

// isPage goes by the bytes, since a server may call any file of an unknown type HTML. Markdown may open with a div, so there the type decides.
func isPage(resp *fetch.Response) bool {
	tag := firstTag.FindSubmatch(resp.Body)
	return tag != nil && (tag[1] != nil || isHTML(resp.MediaType()))
}

// isExcuse reports whether it is what an API answers for any path: nothing, or a JSON object with an error.
func isExcuse(body []byte) bool {
	var answer struct{ Error, Errors, Message, Status any }
	return len(bytes.TrimSpace(body)) == 0 || json.Unmarshal(body, &answer) == nil && (answer.Error != nil || answer.Errors != nil || answer.Message != nil || answer.Status != nil)
}

// File fetches a small file of up to limit bytes, following redirects.
func (c *Crawler) File(ctx context.Context, u weburl.URL, limit int, policies Policies) (*pb.SiteFile, error) {
	var refusal string
	resp, err := follow(u, int(c.settings.Limits.Redirects), func(hop weburl.URL) (*fetch.Response, error) {
		policy, err := policies(ctx, hop)
		if err != nil {
			return nil, err
		}
		if refusal = c.refusal(hop, policy); refusal != "" {
			return nil, errRefused
		}
		req := c.request(hop, policy)
		req.Header.Set("Accept", "*/*")
		return c.client.Get(ctx, req, limit)
	})
	file := &pb.SiteFile{Url: u.String(), State: pb.FileState_FILE_STATE_UNKNOWN}
	switch {
	case errors.Is(err, errRefused):
		file.Reason = refusal
	case siteFailure(err) != nil:
		file.Reason = text.Clip(err.Error(), maxQuoteBytes)
	case err != nil:
		return nil, err
	case resp.Wall != nil:
		file.Reason = walledBy(resp.Wall)
	case IsDenial(resp.Status) || resp.Status >= http.StatusInternalServerError:
		file.Reason = "it answered " + StatusLine(resp.Status)
	case !resp.OK():
		file.State, file.Reason = pb.FileState_FILE_STATE_ABSENT, "it answered "+StatusLine(resp.Status)
	case isPage(resp):
		file.State, file.Reason = pb.FileState_FILE_STATE_ABSENT, "it is an HTML page"
	case isExcuse(resp.Body):
		file.State, file.Reason = pb.FileState_FILE_STATE_ABSENT, "it is empty, or an error message"
	case resp.Truncated:
		file.Reason = "it is larger than " + text.Number(limit) + " bytes"
	default:
		file.State, file.Body = pb.FileState_FILE_STATE_READ, resp.Body
	}
	return file, nil
}
