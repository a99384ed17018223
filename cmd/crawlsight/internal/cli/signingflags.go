package cli

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/textfile"
	"github.com/crawlsight/crawlsight/internal/gather/webbotauth"
	"github.com/crawlsight/crawlsight/internal/version"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// signingFlags give a run its identity under Web Bot Auth.
type signingFlags struct {
	keyFile, agent string
	form           choice
}

func (f *signingFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.keyFile, "sign-key", "",
		"sign requests to the site's own hosts with the Ed25519 key in this `file` (Web Bot Auth)")
	flags.StringVar(&f.agent, "sign-agent", "", "https `origin` that publishes the public key of --sign-key")
	f.form = oneOf("legacy", "dictionary")
	f.form.register(cmd, flags, "sign-form", "`form` of the Signature-Agent header (Cloudflare verifies only legacy)")
}

// build returns nil if nothing is to be signed.
func (f *signingFlags) build(a *app) (*pb.Signing, error) {
	agent, isOrigin := webbotauth.Origin(f.agent)
	switch {
	case f.keyFile == "" && f.agent == "":
		return nil, nil
	case f.keyFile == "":
		return nil, errors.New("--sign-agent needs --sign-key, the file of the key that it publishes")
	case !isOrigin:
		return nil, errors.New("--sign-key needs a --sign-agent that is an https origin without a path, " +
			"such as https://crawlsight.example.com")
	}
	key, err := a.readKey(f.keyFile)
	if err != nil {
		return nil, fmt.Errorf("--sign-key: %w", err)
	}
	return &pb.Signing{Key: key, Agent: agent, Legacy: f.form.value == "legacy"}, nil
}

// apply sets up signing, once the settings have their headers and crawlers.
// It rejects a user agent or header that would keep requests from being signed.
func (f *signingFlags) apply(a *app, s *pb.Settings) (err error) {
	s.Signing, err = f.build(a)
	if s.Signing == nil {
		return err
	}
	for _, h := range append([]*pb.Header{{Name: "User-Agent", Value: s.UserAgent}}, s.Headers...) {
		if h.Name == "User-Agent" && !webbotauth.IsOwnName(h.Value, s.Crawlers) {
			return fmt.Errorf("--sign-key does not sign a simulated user agent: "+
				"the user agent must name %s, and no other crawler or browser", version.Token)
		} else if slices.Contains([]string{"Signature", "Signature-Input", "Signature-Agent"}, h.Name) {
			return fmt.Errorf("--sign-key writes the %s header, so --header cannot set it", h.Name)
		}
	}
	return nil
}

// keyMaterial matches what an error must not quote: a JWK, PEM, or a run of base64 as long as a seed.
var keyMaterial = regexp.MustCompile(`[{\n]|-----|^[\w+/=-]{43,}$`)

func (a *app) readKey(path string) (webbotauth.Key, error) {
	document, err := textfile.Read(path, a.stdin, 1<<20)
	if _, missing := os.Stat(path); err != nil && missing != nil && keyMaterial.MatchString(path) {
		return nil, errors.New("this takes the name of a file, and was given what may be the key itself")
	} else if err != nil {
		return nil, err
	}
	key, err := webbotauth.ParseKey(document)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return key, nil
}

// publisher returns the publisher of the command's own key and of each site's key.
func (f *signingFlags) publisher(a *app, sites []sweep.Site) (*webbotauth.Publisher, error) {
	p := &webbotauth.Publisher{}
	// When there are sites, the top of the file may set only one of the two flags, for the sites to share.
	if len(sites) == 0 || f.keyFile != "" && f.agent != "" {
		own, err := f.build(a)
		if err != nil {
			return nil, badInput{err}
		}
		p.Add(own)
	}
	for _, site := range sites {
		p.Add(site.Settings.Signing)
	}
	return p, nil
}
