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

	"github.com/crawlsight/crawlsight/internal/testenv/testbus"
)

// certificate writes a self-signed certificate for 127.0.0.1, for both server and client.
func (u *user) certificate(name string) (cert, key string) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		NotAfter:              time.Now().Add(time.Hour),
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	write := func(file, kind string, der []byte) string {
		return u.write(file, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private))
	cert = write(name+".pem", "CERTIFICATE", der)
	key = write(name+".key", "EC PRIVATE KEY", must(x509.MarshalECPrivateKey(private)))
	return cert, key
}

// operatorMode returns the server's settings for one account with JetStream, and a user's credentials.
func operatorMode() (config, creds string) {
	operator := must(nkeys.CreateOperator())
	system := must(nkeys.CreateAccount())
	account := must(nkeys.CreateAccount())
	person := must(nkeys.CreateUser())
	public := func(pair nkeys.KeyPair) string { return must(pair.PublicKey()) }
	claims := jwt.NewAccountClaims(public(account))
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, MemoryStorage: -1, Streams: -1, Consumer: -1}
	operatorJWT := must(jwt.NewOperatorClaims(public(operator)).Encode(operator))
	systemJWT := must(jwt.NewAccountClaims(public(system)).Encode(operator))
	accountJWT := must(claims.Encode(operator))
	userJWT := must(jwt.NewUserClaims(public(person)).Encode(account))
	config = fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %[2]s: %q, %s: %q }\n",
		operatorJWT, public(system), systemJWT, public(account), accountJWT)
	return config, string(must(jwt.FormatUserConfig(userJWT, must(person.Seed()))))
}

func TestBrokerWithMutualTLSAndCredentials(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, "-- /p/{1..3}")
	cert, key := u.certificate("ours")
	stranger, _ := u.certificate("other")
	accounts, creds := operatorMode()
	address := fixedAddress(t)
	monitor := fixedAddress(t)
	config := fmt.Sprintf(`listen: %q
http: %q
jetstream { store_dir: js }
tls { cert_file: %q, key_file: %q, ca_file: %[3]q, verify: true, timeout: 30 }
`, address, monitor, cert, key)
	command := []string{self(t), asNATS, "-c", u.write("nats.conf", config+accounts)}
	u.spawn("nats", monitor, command, nil).await("/healthz", http.StatusOK)
	u.env = append(u.env,
		"CRAWLSIGHT_NATS=tls://"+address,
		"CRAWLSIGHT_NATS_CERT="+cert,
		"CRAWLSIGHT_NATS_KEY="+key,
		"CRAWLSIGHT_NATS_CA="+cert,
		"CRAWLSIGHT_LOG_FORMAT=text",
	)

	// A service waits for a broker that is down, but exits if the broker rejects the connection.
	u.fails(3, "Authorization Violation", "service", "fetcher", "--log-level", "error")
	u.fails(3, "unknown authority", "service", "fetcher", "--log-level", "error", "--nats-ca", stranger)
	u.fails(2, "--nats-creds: open", "service", "fetcher", "--nats-creds", "lost.creds")

	u.env = append(u.env, "CRAWLSIGHT_NATS_CREDS="+u.write("user.creds", creds))
	u.replicas(1, "all")
	if r := u.audit(s.URL, "--no-workers"); r.Run.Pages != 4 {
		t.Errorf("the run is %+v", r.Run)
	}
}

func TestASweepWorksInTheSmallestAccountAndASmallerOneFailsAtOnce(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, newsroom+articles)
	file := u.write("sites.yaml", fmt.Sprintf("sites: [{url: '%s', name: a}, {url: '%[1]s', name: b}]", s.URL))
	u.fails(3, "max_streams is 10, and one run needs 17",
		"sweep", file, "--nats", testbus.LimitedBroker(t, "max_streams: 10").ClientURL())

	const least = "max_streams: 17, max_consumers: 3, max_ack_pending: 100, max_memory: 0, " +
		"max_bytes_required: true, max_file: 68MB"
	broker := testbus.LimitedBroker(t, least).ClientURL()
	u.run("sweep", file, "--nats", broker)
	equal(t, "the runs", u.sql("SELECT name, state, pages FROM runs ORDER BY name"), "a done 7", "b done 7")

	u.detach(s.URL, "--nats", broker)
	if status := u.start("sweep", file, "--nats", broker).exitStatus(); status != 3 {
		t.Errorf("without room, the sweep exits with %d", status)
	}
	equal(t, "the runs without room",
		u.sql("SELECT name FROM runs WHERE state = 'failed' AND error LIKE '%max_streams%' ORDER BY name"), "a", "b")
}
