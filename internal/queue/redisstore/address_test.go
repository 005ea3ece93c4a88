package redisstore

import (
	"strings"
	"testing"
)

func TestWithoutPasswords(t *testing.T) {
	for address, want := range map[string]string{
		"redis://:secret@host:1/2":                           "redis://host:1/2",
		"valkey://secret@host":                               "valkey://host",
		"rediss://user:se@cret@host":                         "rediss://user@host",
		"unix://user:secret@/a/socket":                       "unix://user@/a/socket",
		"redis://:secret@host?master_name=m&password=secret": "redis://host?master_name=m",
	} {
		if got := WithoutPasswords(address); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

// Nothing is dialled here: a client connects at its first command.
func TestABadAddressIsRefusedWithoutBeingShown(t *testing.T) {
	for _, address := range []string{
		"redis://", "redis://:secret@", "redis://user:1/secret@host", "redis://user:1#secret@host",
		"redis://user:1?secret@host",
		"redis://user:a@b/secret@host", "redis://user:a@b?secret@host", "redis://:secret@host/x",
		"redis://:secret@host?nonsense=1",
		"redis://:secret@host?cluster=yes", "redis://:secret@host?ca=file", "rediss://:secret@host?skip_verify=true",
		"http://:secret@host", "unix://",
		"redis://host?master_name=m&password=a&secret",
	} {
		if _, err := newClient(address); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
