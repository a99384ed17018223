package test

import (
	"errors"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/crawlsight/crawlsight/internal/testenv"
)

// A mailbox is an SMTP server that needs a password, and refuses mail for nobody@.
type mailbox struct {
	t       *testing.T
	address string

	mu      sync.Mutex
	letters []letter
}

type letter struct {
	mail.Header
	subject, body string
}

const mailPassword = "pa55word"

func newMailbox(t *testing.T) *mailbox {
	listener := must((&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	box := &mailbox{t: t, address: listener.Addr().String()}
	newSession := func(*smtp.Conn) (smtp.Session, error) { return &mailSession{box: box}, nil }
	server := smtp.NewServer(smtp.BackendFunc(newSession))
	server.AllowInsecureAuth = true
	go server.Serve(listener) //nolint:errcheck // it returns only when closed
	t.Cleanup(func() { _ = server.Close() })
	return box
}

// settings returns the keys of a sites file that send alerts here.
func (b *mailbox) settings() string {
	return "smtp: smtp://desk:" + mailPassword + "@" + b.address +
		"\nemail: seo@example.com\nemail_from: Crawlsight <crawlsight@example.com>\n"
}

// await returns every letter so far, once there are at least n.
func (b *mailbox) await(n int) (letters []letter) {
	b.t.Helper()
	testenv.Await(b.t, "an e-mail", func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		letters = slices.Clone(b.letters)
		return len(letters) >= n
	})
	return letters
}

func (b *mailbox) subjects(n int) (subjects []string) {
	b.t.Helper()
	for _, l := range b.await(n) {
		_, title, _ := strings.Cut(l.subject, ": ")
		subjects = append(subjects, title)
	}
	return subjects
}

type mailSession struct {
	box      *mailbox
	signedIn bool
}

func (*mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		if s.signedIn = password == mailPassword; !s.signedIn {
			return errors.New("wrong password")
		}
		return nil
	}), nil
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (*mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "nobody@") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	s.box.mu.Lock()
	defer s.box.mu.Unlock()
	s.box.letters = append(s.box.letters, letter{message.Header, subject, string(body)})
	return errors.Join(subjectErr, err)
}

func (*mailSession) Reset()        {}
func (*mailSession) Logout() error { return nil }
