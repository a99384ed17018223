package ipranges

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/pkg/bots"
)

// confirmTimeout leaves room for one lost packet, which resolvers send again after 5 seconds.
const confirmTimeout = 7 * time.Second

// A Resolver checks addresses by forward-confirmed reverse DNS. It is safe for concurrent use, and caches nothing.
type Resolver struct{ dns *net.Resolver }

var hostName = regexp.MustCompile(`^[\w.-]+$`)

// NewResolver returns a Resolver that queries the server at host[:port], or the system's resolver if server is "".
// Either way /etc/hosts is read too.
func NewResolver(server string) (*Resolver, error) {
	if server == "" {
		return &Resolver{net.DefaultResolver}, nil
	}
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		host = strings.Trim(server, "[]")
		port = "53"
	}
	_, addressErr := netip.ParseAddr(host)
	validHost := addressErr == nil || hostName.MatchString(host)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || !validHost {
		return nil, fmt.Errorf("%q is not a DNS server; use a host or host:port, such as 192.0.2.53:53", server)
	}
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(host, port))
	}
	return &Resolver{&net.Resolver{PreferGo: true, Dial: dial}}, nil
}

// Confirm returns the address's host name, if that name is in the crawler's domains and resolves back to the address.
// It returns "" if DNS shows that the address is not the crawler's.
// It fails if DNS is inconclusive, or if the operator documents no reverse DNS.
func (r *Resolver) Confirm(ctx context.Context, bot bots.Bot, address netip.Addr) (name string, err error) {
	address = address.Unmap().WithZone("")
	network := "ip6"
	if address.Is4() {
		network = "ip4"
	}
	if !bot.HasReverseDNS(address) {
		return "", fmt.Errorf("%s has no documented reverse DNS for IPv%s", bot.Token, network[2:])
	}
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	names, err := r.dns.LookupAddr(ctx, address.String())
	if names == nil { // an error beside a list only says that malformed names were dropped
		return "", lookupError(address.String(), err)
	}
	var failure error
	for _, name := range names {
		name = strings.ToLower(strings.TrimSuffix(name, "."))
		if !slices.ContainsFunc(bot.ReverseDNS, func(domain string) bool { return strings.HasSuffix("."+name, "."+domain) }) {
			continue
		}
		found, err := r.dns.LookupNetIP(ctx, network, name+".") // the dot keeps search domains out
		if slices.ContainsFunc(found, func(a netip.Addr) bool { return a.Unmap() == address }) {
			return name, nil
		} else if failure == nil {
			failure = lookupError(name, err)
		}
	}
	return "", failure
}

// lookupError returns nil if DNS replied that there is no such record, which is conclusive.
func lookupError(query string, err error) error {
	failure, ok := errors.AsType[*net.DNSError](err)
	switch {
	case !ok:
		return err
	case failure.IsNotFound:
		return nil
	}
	// The full error names the system's server, whichever server was queried.
	return fmt.Errorf("the DNS lookup of %s failed: %s", query, failure.Err)
}
