package searchconsole

import (
	"errors"
	"regexp"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

const domainPrefix = "sc-domain:"

// A Property is a site in Search Console: a domain with its subdomains, or the URLs that have a prefix.
type Property struct {
	// Name is as the API wants it.
	Name string
	Home weburl.URL
}

// ParseProperty reads "sc-domain:example.com" or a URL. A bare host name is a domain property.
func ParseProperty(written string) (Property, error) {
	written = strings.TrimSpace(written)
	isPrefix := strings.Contains(written, "://")
	address := written
	if !isPrefix {
		address = "https://" + strings.TrimPrefix(written, domainPrefix)
	}
	home, err := weburl.Parse(address)
	switch {
	case err != nil || home.Query != "" || !isPrefix && (home.Path != "/" || home.Host != home.Hostname()):
		return Property{}, errors.New("write it as sc-domain:example.com, or as https://www.example.com/")
	case !isPrefix:
		return Property{domainPrefix + home.Host, home}, nil
	}
	home = home.WithPath(strings.TrimSuffix(home.Path, "/") + "/")
	return Property{home.String(), home}, nil
}

// Pattern returns a regular expression for the property's URLs.
func (p Property) Pattern() string {
	if strings.HasPrefix(p.Name, domainPrefix) {
		return `^https?://([^/]+\.)?` + regexp.QuoteMeta(p.Home.Host) + `(:\d+)?/`
	}
	return "^" + regexp.QuoteMeta(p.Name)
}
