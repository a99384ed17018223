package sitemap

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// dialect names the elements of one XML format. Namespaces are ignored: real files
// get them wrong, and search engines read those files anyway.
type dialect struct {
	format     Format
	entry, loc string
}

var dialectOfRoot = map[string]dialect{
	"urlset":       {URLSet, "url", "loc"},
	"sitemapindex": {Index, "sitemap", "loc"},
	"rss":          {RSS, "item", "link"},
	"RDF":          {RSS, "item", "link"},
	"feed":         {Atom, "entry", "link"},
}

const maxXMLDepth = 64

var (
	declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)`)
	errStop          = errors.New("nothing more can be read")
)

// xmlReader tracks the open elements itself, so that it can change decoders after a syntax error.
type xmlReader struct {
	*file
	dialect
	in   *replayReader
	open []xml.Name
	text []byte

	entry      Entry
	entryDepth int // the depth of the open entry element; 0 between entries
}

func (f *file) readXML(r *bufio.Reader, head []byte) error {
	if declared := declaredEncoding.FindSubmatch(head); declared != nil {
		// A file that is really UTF-16 has been decoded by now, going by its byte order mark.
		if encoding, name := charset.Lookup(string(declared[1])); encoding != nil && !strings.HasPrefix(name, "utf-") {
			r = bufio.NewReader(encoding.NewDecoder().Reader(r))
		}
	}
	x := &xmlReader{file: f, in: &replayReader{r: r, line: 1}}
	for strict := true; ; strict = false {
		err := x.decode(strict)
		switch {
		case errors.Is(err, errStop):
			return nil
		case f.eachErr != nil:
			return f.eachErr
		case errors.Is(x.in.err, io.EOF):
			x.checkEnd()
			return nil
		case x.in.err != nil:
			return x.in.err
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New(syntax.Msg)
		}
		f.problem(x.in.line, string(x.in.token), "the XML is not well-formed: %v", err)
		if strict {
			// The commonest mistake is a bare "&" in a URL, which a lenient decoder can read.
			x.in.replayToken()
		} else {
			x.in.skipToken()
		}
	}
}

func (x *xmlReader) decode(strict bool) error {
	decoder := xml.NewDecoder(x.in)
	decoder.Strict = strict
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for {
		start := decoder.InputOffset()
		token, err := decoder.RawToken()
		if err != nil {
			return err
		}
		x.in.consumed(int(decoder.InputOffset() - start))
		switch t := token.(type) {
		case xml.StartElement:
			err = x.start(t)
		case xml.EndElement:
			if err = x.end(t.Name); err == nil {
				err = x.readPlainEntries()
			}
		case xml.CharData:
			if x.entryDepth > 0 && len(x.text) < maxTokenBytes {
				x.text = append(x.text, t...)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (x *xmlReader) start(element xml.StartElement) error {
	name := element.Name
	if x.Format == Unknown {
		if x.dialect = dialectOfRoot[name.Local]; x.format == Unknown {
			x.problem(x.in.line, "", "the file is not a sitemap: its first element is <%.40s>", name.Local)
			return errStop
		}
		x.Format = x.format
	}
	if len(x.open) == maxXMLDepth {
		x.problem(x.in.line, "", "elements are nested more than %d deep", maxXMLDepth)
		return errStop
	}
	x.open = append(x.open, name)
	x.text = x.text[:0]
	switch {
	case x.entryDepth == 0 && name.Local == x.dialect.entry:
		x.entry = Entry{IsSitemap: x.format == Index}
		x.entryDepth = len(x.open)
	case x.format == URLSet && len(x.open) == x.entryDepth+1 && name.Local == "news":
		x.entry.News = &News{Repeated: x.entry.News != nil}
	case x.format == URLSet && len(x.open) == x.entryDepth+1 && name.Local == "image":
		x.entry.Images++
	case x.format == URLSet && len(x.open) == x.entryDepth+1 && name.Local == "link":
		x.addAlternate(element)
	case x.format == Atom && x.atLoc() && x.entry.Loc == "":
		if rel := attribute(element, "rel"); rel == "" || rel == "alternate" {
			x.entry.Loc = strings.TrimSpace(attribute(element, "href"))
		}
	}
	return nil
}

func (x *xmlReader) addAlternate(link xml.StartElement) {
	const maxAlternates = 300
	href, code := strings.TrimSpace(attribute(link, "href")), strings.TrimSpace(attribute(link, "hreflang"))
	isAlternate := strings.EqualFold(attribute(link, "rel"), "alternate") && href != "" && code != ""
	if isAlternate && len(x.entry.Alternates) < maxAlternates {
		x.entry.Alternates = append(x.entry.Alternates, Alternate{href, code[:min(len(code), maxQuoteBytes)]})
	}
}

// atLoc reports whether the innermost element is the entry's own location, and not, say, an image's.
func (x *xmlReader) atLoc() bool {
	return x.entryDepth > 0 && len(x.open) == x.entryDepth+1 &&
		x.open[x.entryDepth] == xml.Name{Space: x.open[x.entryDepth-1].Space, Local: x.loc}
}

func (x *xmlReader) end(name xml.Name) error {
	if len(x.open) == 0 || x.open[len(x.open)-1] != name {
		x.problem(x.in.line, "", "the XML is not well-formed: unexpected </%.40s>", name.Local)
	}
	for slices.Contains(x.open, name) {
		closed := x.open[len(x.open)-1]
		if err := x.closeInnermost(); err != nil || closed == name {
			return err
		}
	}
	return nil
}

func (x *xmlReader) closeInnermost() error {
	depth := len(x.open)
	name := x.open[depth-1].Local
	text := bytes.TrimSpace(x.text)
	var err error
	switch {
	case x.entryDepth == 0:
	case depth == x.entryDepth:
		err = x.finishEntry(string(text))
	case x.atLoc() && x.entry.Loc == "":
		x.entry.Loc = string(text)
	case name == "lastmod" || name == "updated" || name == "modified" || name == "pubDate",
		x.entry.Modified.IsZero() && (name == "publication_date" || name == "published" || name == "date"):
		x.entry.Modified = ParseDate(string(text))
	}
	if x.entryDepth > 0 {
		x.keepAsWritten(name, text)
	}
	x.open = x.open[:depth-1]
	x.text = x.text[:0]
	return err
}

// keepAsWritten stores the raw text of the innermost element, if it is a lastmod or a news field.
func (x *xmlReader) keepAsWritten(name string, content []byte) {
	var field *string
	if len(x.open) == x.entryDepth+1 && name == "lastmod" {
		field = &x.entry.Lastmod
	} else if news := x.entry.News; news != nil && x.open[x.entryDepth].Local == "news" {
		field = map[string]*string{
			"name":             &news.Name,
			"language":         &news.Language,
			"publication_date": &news.Published,
			"title":            &news.Title,
		}[name]
	}
	if field != nil {
		*field = string(content[:min(len(content), maxQuoteBytes)])
	}
}

func (x *xmlReader) finishEntry(ownText string) error {
	x.entryDepth = 0
	if x.entry.Loc != "" {
		return x.add(x.in.line, x.entry)
	}
	if x.format == RSS || x.format == Atom {
		return nil // a feed's item need not have a link
	}
	x.problem(x.in.line, ownText, "a <%s> has no <loc>", x.dialect.entry)
	if x.entry.Loc = ownText; isAbsolute(ownText) {
		return x.add(x.in.line, x.entry)
	}
	return nil
}

func (x *xmlReader) checkEnd() {
	switch {
	case x.Format == Unknown:
		x.problem(x.in.line, "", "the file has no XML element")
	case len(x.open) > 0:
		x.problem(x.in.line, "", "the file is cut short: it ends inside <%.40s>", x.open[len(x.open)-1].Local)
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
