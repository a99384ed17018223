package test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// certificate writes one for 127.0.0.1 that is its own authority, and serves both ends.
func (u *user) certificate(name string) (cert, key string) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	write := func(file, kind string, der []byte) string {
		return u.write(file, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return write(name+".pem", "CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private))),
		write(name+".key", "EC PRIVATE KEY", must(x509.MarshalECPrivateKey(private)))
}

// operatorMode returns the server's settings for one account with JetStream, and a user's credentials.
func operatorMode() (config, creds string) {
	operator, system, account, person := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	public := func(pair nkeys.KeyPair) string { return must(pair.PublicKey()) }
	claims := jwt.NewAccountClaims(public(account))
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, MemoryStorage: -1, Streams: -1, Consumer: -1}
	config = fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %[2]s: %q, %s: %q }\n",
		must(jwt.NewOperatorClaims(public(operator)).Encode(operator)), public(system), must(jwt.NewAccountClaims(public(system)).Encode(operator)),
		public(account), must(claims.Encode(operator)))
	return config, string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(public(person)).Encode(account)), must(person.Seed()))))
}

func TestABrokerThatWantsTLSBothWaysAndCredentials(t *testing.T) {
	u, s := newOperator(t), newSite(t, "-- /p/{1..3}")
	cert, key := u.certificate("ours")
	stranger, _ := u.certificate("other")
	accounts, creds := operatorMode()
	address, monitor := fixedAddress(t), fixedAddress(t)
	config := fmt.Sprintf("listen: %q\nhttp: %q\njetstream { store_dir: js }\ntls { cert_file: %q, key_file: %q, ca_file: %[3]q, verify: true, timeout: 30 }\n", address, monitor, cert, key)
	u.spawn("nats", monitor, []string{self(t), asNATS, "-c", u.write("nats.conf", config+accounts)}, nil).await("/healthz", http.StatusOK)
	u.env = append(u.env, "CRAWLSIGHT_NATS=tls://"+address, "CRAWLSIGHT_NATS_CERT="+cert, "CRAWLSIGHT_NATS_KEY="+key, "CRAWLSIGHT_NATS_CA="+cert, "CRAWLSIGHT_LOG_FORMAT=text")

	// A service waits for a broker that is down, and not for one that refuses it.
	u.fails(3, "Authorization Violation", "service", "fetcher", "--log-level", "error")
	u.fails(3, "unknown authority", "service", "fetcher", "--log-level", "error", "--nats-ca", stranger)
	u.fails(2, "--nats-creds: open", "service", "fetcher", "--nats-creds", "lost.creds")

	u.env = append(u.env, "CRAWLSIGHT_NATS_CREDS="+u.write("user.creds", creds))
	u.replicas(1, "all")
	if r := u.audit(s.URL, "--no-workers"); r.Run.Pages != 4 {
		t.Errorf("the run is %+v", r.Run)
	}
}
