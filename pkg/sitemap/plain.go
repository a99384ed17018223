package sitemap

import (
	"bytes"
	"encoding/xml"
)

// This file reads the commonest kind of entry without the XML decoder, which takes five times as long.
// Anything else is left to the decoder, and a test compares the two.

// maxPlainBytes is how far ahead a plain entry is looked for.
const maxPlainBytes = 4096

// readPlainEntries reads entries for as long as they are plain. The decoder must have just read an end tag.
func (x *xmlReader) readPlainEntries() error {
	isBetweenEntries := x.format == URLSet && len(x.open) == 1 && x.open[0] == xml.Name{Local: "urlset"}
	for isBetweenEntries && len(x.in.replay)+len(x.in.token) == 0 {
		// Peeking past what is buffered would take an error away from the decoder.
		ahead, _ := x.in.r.Peek(min(x.in.r.Buffered(), maxPlainBytes))
		entry, rest, isPlain := cutPlainEntry(ahead)
		if !isPlain {
			break
		}
		read := ahead[:len(ahead)-len(rest)]
		x.in.line += bytes.Count(read, []byte("\n"))
		_, _ = x.in.r.Discard(len(read)) // they are buffered
		if err := x.add(x.in.line, entry); err != nil {
			return err
		}
	}
	return nil
}

// cutPlainEntry reads a url element with a loc, and then any of lastmod, changefreq and priority.
func cutPlainEntry(s []byte) (entry Entry, rest []byte, isPlain bool) {
	var loc, lastmod []byte
	if s, isPlain = bytes.CutPrefix(skipSpace(s), []byte("<url>")); isPlain {
		loc, s = cutElement(s, "<loc>", "</loc>")
	}
	if len(loc) == 0 {
		return entry, nil, false
	}
	lastmod, s = cutElement(s, "<lastmod>", "</lastmod>")
	_, s = cutElement(s, "<changefreq>", "</changefreq>")
	_, s = cutElement(s, "<priority>", "</priority>")
	if rest, isPlain = bytes.CutPrefix(skipSpace(s), []byte("</url>")); !isPlain || len(lastmod) > maxQuoteBytes {
		return entry, nil, false
	}
	entry = Entry{Loc: string(loc), Lastmod: string(lastmod)}
	if entry.Lastmod != "" {
		entry.Modified = ParseDate(entry.Lastmod)
	}
	return entry, rest, true
}

// cutElement reads an element whose text is printable ASCII without markup. If there is none, rest is s.
func cutElement(s []byte, start, end string) (text, rest []byte) {
	text, hasStart := bytes.CutPrefix(skipSpace(s), []byte(start))
	if !hasStart {
		return nil, s
	}
	n := 0
	for n < len(text) && isPlainByte[text[n]] {
		n++
	}
	rest, hasEnd := bytes.CutPrefix(text[n:], []byte(end))
	if !hasEnd {
		return nil, s
	}
	return text[:n], rest
}

var isPlainByte = func() (table [256]bool) {
	for c := '!'; c <= '~'; c++ {
		table[c] = c != '<' && c != '>' && c != '&'
	}
	return table
}()

func skipSpace(s []byte) []byte {
	for len(s) > 0 && (s[0] == ' ' || s[0] == '\n' || s[0] == '\t' || s[0] == '\r') {
		s = s[1:]
	}
	return s
}
