package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/allowlist"
	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/config"
	"github.com/crawlsight/crawlsight/internal/base/atomicfile"
	"github.com/crawlsight/crawlsight/internal/base/safejson"
	"github.com/crawlsight/crawlsight/internal/output/export"
	"github.com/crawlsight/crawlsight/internal/output/tabular"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
)

// output is where a command's result goes, and in what format.
type output struct {
	app    *app
	format choice
	path   string
	mode   fs.FileMode
}

// newOutput registers --format and --out. The first format is the default.
func (a *app) newOutput(cmd *cobra.Command, formats ...string) *output {
	o := a.newStdoutOutput(cmd, formats...)
	cmd.Flags().StringVarP(&o.path, "out", "o", "", "write the result to this `file` instead of standard output")
	return o
}

// newStdoutOutput registers only --format. The first format is the default.
func (a *app) newStdoutOutput(cmd *cobra.Command, formats ...string) *output {
	o := &output{app: a, format: oneOf(formats...), mode: 0o644}
	o.format.register(cmd, cmd.Flags(), "format", "output `format`")
	all := slices.Concat(formatNames(export.Formats), tabular.Formats, allowlist.Formats, []string{parquet})
	others := slices.DeleteFunc(all, func(f string) bool { return slices.Contains(formats, f) })
	_ = cmd.Flags().SetAnnotation("format", config.ForOtherCommands, others) // the flag exists
	return o
}

// check rejects an unwritable file up front, rather than after a long crawl.
func (o *output) check() error {
	if o.path == "" || o.path == "-" {
		return nil
	}
	if info, err := os.Stat(o.path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil // opening a pipe would end its reader's input
	}
	file, err := atomicfile.Create(o.path, o.mode)
	if err != nil {
		return badInputf("--out: %w", err)
	}
	file.Discard()
	return nil
}

// write calls emit with a buffered destination, and with the unbuffered file or terminal behind it.
func (o *output) write(emit func(out, device io.Writer) error) error {
	o.app.status.Clear()
	device := o.app.stdout
	commit := func() error { return nil }
	if o.path != "" && o.path != "-" {
		file, err := atomicfile.Create(o.path, o.mode)
		if err != nil {
			return badInputf("--out: %w", err)
		}
		defer file.Discard()
		device, commit = file, file.Commit
	}
	buffered := bufio.NewWriter(device)
	err := emit(buffered, device)
	if err = cmp.Or(err, buffered.Flush()); err == nil {
		err = commit()
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write to %s: %w", cmp.Or(o.path, "standard output"), failed.Err)
	}
	return err
}

// show writes the value as JSON or, in the text format, calls asText.
func (o *output) show(value any, asText func(*terminal.Screen)) error {
	return o.write(func(out, device io.Writer) error {
		if o.format.value == "json" {
			return safejson.Write(out, value)
		}
		screen := terminal.NewScreen(out, device)
		asText(screen)
		return screen.Err()
	})
}

// showDocument writes text as it is.
func (o *output) showDocument(document string) error {
	return o.write(func(out, _ io.Writer) error {
		_, err := io.WriteString(out, document)
		return err
	})
}

// formatNames returns "text", followed by the names of the export formats.
func formatNames(formats []export.Format) []string {
	names := []string{"text"}
	for _, f := range formats {
		names = append(names, f.Name)
	}
	return names
}
