package console

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/export"
)

func downloadOperation(path, id, summary string, formats []export.Format) huma.Operation {
	content := map[string]*huma.MediaType{}
	for _, f := range formats {
		mediaType, _, _ := strings.Cut(f.MediaType, ";")
		content[mediaType] = &huma.MediaType{}
	}
	return huma.Operation{
		Method:      http.MethodGet,
		Path:        path,
		OperationID: id,
		Summary:     summary,
		Description: "Requires read permission. The file is the same as the command's output with that --format.",
		Responses:   map[string]*huma.Response{"200": {Description: "The file", Content: content}},
	}
}

// ExcelOptions holds the query parameters that make a download open correctly in Excel.
type ExcelOptions struct {
	BOM bool `query:"bom" doc:"Start a CSV file with a byte order mark, without which Excel misreads UTF-8"`
}

type runExport struct {
	query.OfRun
	ExcelOptions
	Format   string `query:"format" enum:"json,jsonl,csv,markdown,sarif,html" default:"json"`
	Problems bool   `query:"problems" doc:"In jsonl, csv and sarif: only failures and warnings, if not intended"`
}

func (c *console) exportRun(ctx context.Context, in *runExport) (*huma.StreamResponse, error) {
	r, err := c.Report(ctx, in.OfRun)
	if err != nil {
		return nil, c.httpError(ctx, err)
	}
	options := export.Options{Format: in.Format, OnlyProblems: in.Problems}
	write := func(out io.Writer) error { return export.Run(ctx, out, options, c.Store, r) }
	return c.stream(r.Run.ID, in.Format, in.BOM, write), nil
}

type diffExport struct {
	query.ChangesQuery
	ExcelOptions
	Format string `query:"format" enum:"json,jsonl,csv,markdown" default:"json"`
}

func (c *console) exportDiff(ctx context.Context, in *diffExport) (*huma.StreamResponse, error) {
	comparison, err := c.Compare(ctx, in.ChangesQuery)
	if err != nil {
		return nil, c.httpError(ctx, err)
	}
	write := func(out io.Writer) error { return export.Diff(ctx, out, in.Format, comparison) }
	return c.stream(comparison.After.ID+"-changes", in.Format, in.BOM, write), nil
}

func (c *console) stream(name, format string, bom bool, write func(io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		f := export.FormatNamed(format)
		ctx.SetHeader("Content-Type", f.MediaType)
		ctx.SetHeader("Content-Disposition", fmt.Sprintf(`attachment; filename="crawlsight-%s.%s"`, name, f.Extension))
		out := bufio.NewWriterSize(ctx.BodyWriter(), 64<<10)
		if bom && format == "csv" {
			_, _ = out.WriteString("\ufeff") // Flush reports any error
		}
		if err := cmp.Or(write(out), out.Flush()); err != nil {
			_ = c.httpError(ctx.Context(), err)
			panic(http.ErrAbortHandler) // so that the client does not take a truncated file for a complete one
		}
	}}
}

type ticket struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (c *console) registerTicket(api huma.API) {
	formats := []export.Format{export.FormatNamed("markdown")}
	const path = "/runs/{run}/causes/{rule}/{cause}/ticket"
	operation := downloadOperation(path, "get-ticket", "Get an issue as a ticket", formats)
	operation.Description = "Requires read permission."
	huma.Register(api, operation, func(ctx context.Context, in *query.CauseQuery) (*ticket, error) {
		issue, err := c.Cause(ctx, *in)
		if err != nil {
			return nil, c.httpError(ctx, err)
		}
		return &ticket{formats[0].MediaType, []byte(export.Ticket(issue))}, nil
	})
}
