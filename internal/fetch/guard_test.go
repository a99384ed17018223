package fetch

import (
	"net/netip"
	"testing"
)

// This only calls the check; nothing is dialled.
func TestGuard(t *testing.T) {
	g := newGuard([]string{"Intranet.Example", "10.1.0.0/16"})
	for address, allowed := range map[string]bool{
		"93.184.215.14": true, "2606:2800:21f:cb07::1": true, "64:ff9b::5db8:d70e": true, "10.1.2.3": true,
		"10.2.0.1": false, "127.0.0.2": false, "169.254.169.254": false, "172.16.0.1": false, "192.168.1.1": false, "100.100.100.200": false,
		"0.0.0.0": false, "224.0.0.1": false, "::": false, "::1": false, "fe80::1%eth0": false, "fd00::1": false,
		"::ffff:127.0.0.1": false, "64:ff9b::a00:1": false, "2002:7f00:1::": false,
	} {
		if err := g.check("site.example", netip.MustParseAddr(address)); (err == nil) != allowed {
			t.Errorf("%s: got %v", address, err)
		}
		if err := g.check("intranet.example", netip.MustParseAddr(address)); err != nil {
			t.Errorf("the named host at %s: %v", address, err)
		}
	}
}
