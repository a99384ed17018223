package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/crawlsight/crawlsight/internal/app/alert"
)

const defaultScoreDrop = 5

// alertFlags say where a site's alerts go. They can be set for sweep, for serve, and for each site in the sites file.
type alertFlags struct {
	webhooks, slacks, emails, kinds []string
	secret, smtp, from, segment     string
	scoreDrop                       float64
}

func newAlertFlags(flags *pflag.FlagSet) *alertFlags {
	f := &alertFlags{}
	flags.StringArrayVar(&f.webhooks, "webhook", nil, "post alerts to this `URL` as signed JSON; repeatable")
	flags.StringVar(&f.secret, "webhook-secret", "", "`secret` that signs the alerts sent to --webhook")
	flags.StringArrayVar(&f.slacks, "slack", nil, "post alerts to this Slack incoming webhook `URL`; repeatable")
	flags.StringArrayVar(&f.emails, "email", nil, "send alerts to this e-mail `address`; repeatable")
	flags.StringVar(&f.from, "email-from", "", "sender's `address` for --email")
	flags.StringVar(&f.smtp, "smtp", "",
		"mail server for --email, as a `URL` such as smtp://user:password@mail.example.com:587")
	flags.StringSliceVar(&f.kinds, "alert-on", nil, "raise only these `kinds` of alert (default: all)")
	flags.StringVar(&f.segment, "alert-segment", "", "raise alerts about pages only for those of this `segment`")
	flags.Float64Var(&f.scoreDrop, "score-drop", defaultScoreDrop,
		"raise an alert when a score drops by this many `points`")
	return f
}

// build never quotes a receiver's URL in an error, because the URL is a secret.
func (f *alertFlags) build(dashboard string) (alert.Settings, error) {
	s := alert.Settings{ScoreDrop: f.scoreDrop, Segment: f.segment, Dashboard: dashboard}
	if !(f.scoreDrop > 0 && f.scoreDrop <= 100) {
		return s, errors.New("--score-drop must be above 0, and at most 100")
	}
	for _, name := range f.kinds {
		kind := alert.Kind(strings.TrimSpace(name))
		if !slices.Contains(alert.Kinds, kind) {
			return s, fmt.Errorf("--alert-on cannot be %q: use any of %s", name, strings.Trim(fmt.Sprint(alert.Kinds), "[]"))
		}
		s.On = append(s.On, kind)
	}
	if s.On == nil {
		s.On = alert.Kinds
	}
	for i, address := range f.webhooks {
		receiver, err := alert.Webhook(address, f.secret)
		if err != nil {
			return s, fmt.Errorf("--webhook number %d: %w", i+1, err)
		}
		s.Receivers = append(s.Receivers, receiver)
	}
	for i, address := range f.slacks {
		receiver, err := alert.Slack(address)
		if err != nil {
			return s, fmt.Errorf("--slack number %d: %w", i+1, err)
		}
		s.Receivers = append(s.Receivers, receiver)
	}
	mailboxes, err := f.mailboxes()
	s.Receivers = append(s.Receivers, mailboxes...)
	return s, err
}

func (f *alertFlags) mailboxes() (receivers []alert.Receiver, err error) {
	if len(f.emails) == 0 {
		return nil, nil
	} else if f.smtp == "" || f.from == "" {
		return nil, errors.New("--email needs --smtp and --email-from")
	}
	server, err := alert.NewMailServer(f.smtp, f.from)
	if err != nil {
		return nil, err
	}
	for _, list := range f.emails {
		more, err := server.To(list)
		if err != nil {
			return nil, err
		}
		receivers = append(receivers, more...)
	}
	return receivers, nil
}
