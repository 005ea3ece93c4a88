package fleet_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
)

// works runs a job through the queue, and returns the TASKQ_QUEUE that it saw.
func (f *fleet) works() string {
	f.Helper()
	worker := f.worker()
	f.run("wait", strings.TrimSpace(f.run("add", "true")))
	return worker.said() + f.run("run", "--remote", "-c", `echo "$TASKQ_QUEUE"`)
}

func TestUnixSocket(t *testing.T) {
	t.Parallel()
	socket := redistest.Start(t).Socket
	if seen := newFleet(t, "unix://"+socket+"?db=2").works(); !strings.Contains(seen, "| unix://"+socket+"?db=2") {
		t.Errorf("got %s", seen)
	}
}

func TestACLUsersWorkAndPasswordsStayUnsaid(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "user default off",
		"user jobs on >hunter/2 ~taskq:* &taskq:* +@all -@dangerous",
		"user deaf on >hunter/2 ~taskq:* +@all",
		"user narrow on >hunter/2 ~other:* +@all")
	f := newFleet(t, "redis://jobs:hunter%2F2@"+server.Addr)
	seen := f.works() + f.run("ls", "--help")
	if !strings.Contains(seen, "| redis://jobs@"+server.Addr) {
		t.Errorf("got %s", seen)
	}
	for _, bad := range []struct {
		user   string
		status int
		says   string
	}{
		{"", 3, "check the user and password"},
		{"hunter2@", 3, "check the user and password"},
		{"jobs:hunter3@", 3, "check the user and password"},
		{"deaf:hunter%2F2@", 3, "&taskq:*"},
		{"narrow:hunter%2F2@", 3, "~taskq:*"},
		{"jobs:hunter/2@", 2, "%2F"},
		{"jobs:hunter%zz@", 2, "%25"},
	} {
		seen += f.start("worker", "--queue=redis://"+bad.user+server.Addr).want(bad.status, bad.says).said()
	}
	if strings.Contains(seen, "hunter") {
		t.Errorf("a password was shown:\n%s", seen)
	}
}

func TestTLSWithClientCertificates(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "")
	public, private, err := ed25519.GenerateKey(nil)
	f.check(err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "taskq test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	f.check(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	f.check(err)
	f.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	f.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	server := redistest.Start(t, "port 0", "tls-port {port}",
		"tls-cert-file "+f.dir+"/cert.pem", "tls-key-file "+f.dir+"/key.pem", "tls-ca-cert-file "+f.dir+"/cert.pem")

	f.address = "rediss://" + server.Addr + "?ca=cert.pem&cert=cert.pem&key=key.pem"
	f.works()
	f.run("run", "--remote", "-c", "cd / && "+f.taskq+" ls") // the files are found from a job's directory too
	f.run("ls", "--queue=valkeys://"+server.Addr+"?ca=cert.pem&cert=cert.pem&key=key.pem")
	f.start("ls", "--queue=rediss://"+server.Addr).want(3, "?ca=")
	f.start("ls", "--queue=rediss://"+server.Addr+"?ca=cert.pem").want(3, "cannot reach").
		want(3, "add cert=FILE&key=FILE")
	f.start("ls", "--queue=redis://"+server.Addr).want(3, "write rediss://")
}

func TestValkeyAddressesAndALonePassword(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "requirepass hunter2")
	f := newFleet(t, "valkey://hunter2@"+server.Addr)
	seen := f.works() +
		f.start("ls", "--queue=redis://hunter3@"+server.Addr).want(3, "check the user and password").said()
	if !strings.Contains(seen, "| valkey://"+server.Addr) || strings.Contains(seen, "hunter") {
		t.Errorf("got %s", seen)
	}
}

func TestAServerThatRefusesIsNotCalledAbsent(t *testing.T) {
	t.Parallel()
	master := redistest.Start(t, "min-replicas-to-write 2")
	replica := redistest.Start(t, "replicaof "+strings.Replace(master.Addr, ":", " ", 1))
	lone := redistest.Start(t, "cluster-enabled yes", "cluster-port "+redistest.FreePort(t))
	for address, says := range map[string]string{
		master.URL():  "min-replicas-to-write",
		replica.URL(): "name its master",
		lone.URL():    "--cluster check",
	} {
		newFleet(t, address).start("add", "true").want(3, "refuses").want(3, says)
	}
}

func TestAnUnreachableServer(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "redis://127.0.0.1:"+redistest.FreePort(t))
	for _, args := range []string{"add true", "ls", "wait", "worker", "run --remote -c true"} {
		f.start(strings.Fields(args)...).want(3, "cannot reach the queue at "+f.address)
	}
	f.run("run", "-c", "true") // a local run touches no queue
}

func TestAnIdleWorkerSendsOnlyHeartbeats(t *testing.T) {
	t.Parallel()
	f := newFleet(t, redistest.Start(t).URL())
	f.run("add", "--delay=1h", "true")
	f.worker()
	client, began := redistest.Client(t, f.address), time.Now()
	f.check(client.ConfigResetStat(t.Context()).Err())
	time.Sleep(3 * time.Second)
	var calls int
	stats := client.InfoMap(t.Context(), "commandstats")
	_, err := fmt.Sscanf(stats.Item("Commandstats", "cmdstat_evalsha"), "calls=%d", &calls)
	if f.check(err); calls > int(time.Since(began).Seconds())+2 {
		t.Errorf("%d calls in %v", calls, time.Since(began))
	}
}

func TestSentinelMistakesAreToldApart(t *testing.T) {
	t.Parallel()
	master, plain := redistest.Start(t, "requirepass hunter+2"), redistest.Start(t)
	sentinel := redistest.StartSentinel(t, "requirepass other",
		"sentinel monitor jobs "+strings.Replace(master.Addr, ":", " ", 1)+" 1", "sentinel auth-pass jobs hunter+2")
	address := "redis://:other@" + sentinel.Addr
	f := newFleet(t, address+"?master_name=jobs&password=hunter%2B2")
	seen := f.works()
	for wrong, says := range map[string]string{
		address + "?master_name=jobs":                   "&password=",
		address + "?master_name=jobs&password=hunter3":  "&password=",
		address + "?master_name=job":                    "no master of that name",
		address + "?master_name=jobs?password=hunter+2": "no master of that name",
		plain.URL() + "?master_name=jobs":               "is no Sentinel",
		plain.URL() + "/99":                             "the server answered",
	} {
		seen += f.start("ls", "--queue="+wrong).want(3, says).said()
	}
	f.start("ls", "--queue="+plain.Socket).want(2, "unix://")
	if strings.Contains(seen, "hunter") {
		t.Errorf("a password was shown:\n%s", seen)
	}
}
