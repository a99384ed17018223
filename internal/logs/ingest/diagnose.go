package ingest

// This file tells the user why a load has nothing usable, and which flags it seems to need.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
)

// whyNothingIsUsable returns an InputError, or nil if the files are empty.
func (l *loader) whyNothingIsUsable(files []traffic.LoadedFile) error {
	if l.hosts.hasOnlyOthers() {
		return InputError(fmt.Sprintf("no line is for %s. %s", l.Site.Hostname(), l.notes()[0]))
	}
	if err := fileErrors(files); err != nil {
		return err
	}
	if why := l.whyUnusable(files); why != "" {
		return InputError(why)
	}
	return nil
}

// whyUnusable explains why lines that could be read have no usable request. It is empty if there are no lines.
func (l *loader) whyUnusable(files []traffic.LoadedFile) string {
	switch {
	case !slices.ContainsFunc(files, func(f traffic.LoadedFile) bool { return f.Lines > 0 }):
		return ""
	case l.hosts.siteLines+l.hosts.twinLines == 0:
		return "no line is a visitor's request"
	case !l.hasAgents:
		return "no line has a user agent, so no crawler can be identified; have the server log that header"
	}
	return `no line has a path that starts with "/"; if it is a JSON log, name the key with --field path=KEY`
}

// notes suggests flags that the lines seem to need. The note about other hosts comes first.
func (l *loader) notes() []string {
	notes := []string{}
	if l.hosts.otherLines > 0 {
		notes = append(notes, fmt.Sprintf("Left out: %s for other hosts, such as %s. "+
			"If one is this site under another name, pass it as --alias.",
			text.Count(l.hosts.otherLines, "line"), text.List(l.hosts.topOthers())))
	}
	if l.hosts.twinLines > l.hosts.siteLines {
		notes = append(notes, fmt.Sprintf("Most lines are for %s, and are not matched to the site's pages. "+
			"If the server logs the site under that name, pass --alias %[1]s.", l.hosts.twin.Hostname()))
	}
	if l.untrustedForwards > 0 {
		notes = append(notes, fmt.Sprintf("Ignored: the forwarded address of %s. "+
			"If the sender is a proxy of yours, pass it as --trusted-proxy.", text.Count(l.untrustedForwards, "request")))
	}
	if l.assumedUTC {
		notes = append(notes, "HAProxy's times have no zone, and were read as UTC. "+
			"If its clock is in another zone, have syslog write RFC 3339 times.")
	}
	return notes
}

// FileErrors returns an InputError that names the files that were rejected or only partly read, or nil.
func (r *Result) FileErrors() error { return fileErrors(r.Files) }

func fileErrors(files []traffic.LoadedFile) error {
	const maxNamed = 5
	var problems []string
	for _, f := range files {
		if f.Error != "" {
			problems = append(problems, f.Error)
		}
	}
	if len(problems) == 0 {
		return nil
	}
	if len(problems) > maxNamed {
		problems = append(problems[:maxNamed], "and problems in "+text.Count(len(problems)-maxNamed, "more file"))
	}
	return InputError(strings.Join(problems, "; "))
}
