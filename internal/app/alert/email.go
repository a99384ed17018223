package alert

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	netmail "net/mail"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/version"
)

const maxSubjectBytes = 200

// A MailServer is an SMTP server, with the address that mail is sent from.
type MailServer struct {
	host    string
	options []mail.Option
	from    *netmail.Address
}

// NewMailServer takes a URL such as smtp://user:password@host:587 or smtps://host. Its errors never quote the URL.
func NewMailServer(address, from string) (*MailServer, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "smtp" && u.Scheme != "smtps" || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("--smtp must be a URL such as smtp://user:password@mail.example.com:587, " +
			"with any / ? # or % in the password percent-encoded")
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), map[string]string{"smtp": "587", "smtps": "465"}[u.Scheme]), 10, 16)
	if err != nil || port == 0 {
		return nil, errors.New("--smtp must have a port from 1 to 65535")
	}
	s := &MailServer{host: u.Hostname(), options: securityOf(u)}
	s.options = append(s.options, mail.WithPort(int(port)), mail.WithTimeout(attemptTimeout))
	if s.from, err = netmail.ParseAddress(from); err != nil {
		return nil, fmt.Errorf("--email-from must be an address such as crawlsight@example.com, and is %q", from)
	}
	return s, nil
}

// securityOf lets a password leave this machine only over TLS.
func securityOf(u *url.URL) (options []mail.Option) {
	ip, _ := netip.ParseAddr(u.Hostname()) // a name is no loopback address
	auth := mail.SMTPAuthAutoDiscover
	switch {
	case u.Scheme == "smtps":
		options = append(options, mail.WithSSL())
	case ip.IsLoopback() || u.Hostname() == "localhost":
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
		auth = mail.SMTPAuthPlainNoEnc
	case u.User != nil:
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	default:
		options = append(options, mail.WithTLSPolicy(mail.TLSOpportunistic))
	}
	if u.User == nil {
		return options
	}
	password, _ := u.User.Password()
	return append(options, mail.WithSMTPAuth(auth), mail.WithUsername(u.User.Username()), mail.WithPassword(password))
}

// To returns a receiver for each address in a list. So one bad address holds up no other.
func (s *MailServer) To(list string) (receivers []Receiver, err error) {
	addresses, err := netmail.ParseAddressList(list)
	if err != nil {
		return nil, fmt.Errorf("--email must be an address such as seo@example.com, and is %q", list)
	}
	for _, to := range addresses {
		receivers = append(receivers, mailReceiver{s, to})
	}
	return receivers, nil
}

type mailReceiver struct {
	*MailServer
	to *netmail.Address
}

func (r mailReceiver) name() string { return r.to.Address + " through " + r.host }

func (r mailReceiver) key() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte("mailto:"+r.to.Address)))
}

func (r mailReceiver) attempt(ctx context.Context, a *Alert) (time.Duration, error) {
	client, err := mail.NewClient(r.host, r.options...)
	if err != nil {
		return retry.Forever, err
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	message := r.message(a)
	if err = client.DialAndSendWithContext(ctx, message); message.IsDelivered() {
		return 0, nil // even if the server has dropped the connection since
	}
	if refusal, isRefusal := errors.AsType[*mail.SendError](err); isRefusal && refusal.ErrorCode() >= 500 {
		return retry.Forever, fmt.Errorf("%w: %w", err, errRejected)
	}
	return 0, err
}

// message is plain text, so the site's text stays text. Its Message-ID is the same on every attempt.
func (r mailReceiver) message(a *Alert) *mail.Msg {
	m := mail.NewMsg()
	m.FromMailAddress(r.from)
	m.ToMailAddress(r.to)
	m.Subject(text.Clip(text.EscapeControl(a.Site+": "+a.Title), maxSubjectBytes))
	m.SetUserAgent("Crawlsight/" + version.Number)
	m.SetGenHeader("Auto-Submitted", "auto-generated")
	domain := r.from.Address[strings.LastIndexByte(r.from.Address, '@'):]
	m.SetMessageIDWithValue(a.ID + domain)
	if i := a.Incident; i != nil && i.Messages > 1 {
		first := "<" + messageID(i.ID, 1) + domain + ">"
		m.SetGenHeader(mail.HeaderInReplyTo, first)
		m.SetGenHeader(mail.HeaderReferences, first)
	}

	paragraphs := append([]string{a.Title}, a.Details...)
	if a.Link != "" {
		paragraphs = append(paragraphs, a.Link)
	}
	lines := strings.Split(strings.Join(append(paragraphs, a.reference()), "\n\n"), "\n")
	for i, line := range lines {
		lines[i] = text.EscapeControl(line)
	}
	m.SetBodyString(mail.TypeTextPlain, strings.Join(lines, "\r\n")+"\r\n")
	return m
}
