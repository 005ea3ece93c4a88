package ci

import (
	"net/url"
	"slices"
	"strings"
	"sync"
)

// IsSecretName reports whether a variable is named like one that holds a secret,
// such as API_TOKEN or PGPASSWORD, and not like one that says where to find it.
func IsSecretName(name string) bool {
	words := strings.Split(strings.ToUpper(name), "_")
	switch words[len(words)-1] {
	case "FILE", "PATH", "DIR", "SOCK", "NAME", "URL":
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		switch word = strings.TrimSuffix(word, "S"); word {
		case "PAS", "AUTH":
			return true
		case "KEY", "PWD", "PAT":
			return len(words) > 1
		}
		endings := []string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY"}
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}

// Secrets is a set of values to hide. Its methods may be called from any goroutine.
type Secrets struct {
	mu      sync.Mutex
	values  map[string]bool
	longest int
}

// AddEnv takes NAME=value pairs, and adds the values of those named like secrets and
// the passwords in URLs. It leaves out any that is short enough to be an ordinary word.
func (s *Secrets) AddEnv(pairs []string) {
	const shortest = 8
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if len(value) >= shortest && IsSecretName(name) {
			s.add(value, shortest)
		}
		if !strings.Contains(value, "@") {
			continue
		}
		if address, err := url.Parse(value); err == nil {
			password, _ := address.User.Password()
			s.add(password, shortest)
			_, encoded, _ := strings.Cut(address.User.String(), ":")
			s.add(encoded, shortest)
		}
	}
}

// Learn adds the values of the add-mask commands among lines, and reports whether there were any.
func (s *Secrets) Learn(lines []byte) (found bool) {
	for _, c := range commandsIn(lines) {
		if c.name == addMask {
			s.add(c.data, 1)
			found = true
		}
	}
	return found
}

// add takes each line of a value on its own, as GitHub does, so that an excerpt cannot show a part of one.
func (s *Secrets) add(value string, shortest int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for line := range strings.FieldsFuncSeq(value, isLineEnd) {
		if line = strings.TrimSpace(line); len(line) >= shortest {
			if s.values == nil {
				s.values = map[string]bool{}
			}
			s.values[line], s.longest = true, max(s.longest, len(line))
		}
	}
}

// Mask hides every byte that is part of a secret, even where two overlap.
func (s *Secrets) Mask(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var hidden []bool
	for secret := range s.values {
		for from := 0; ; from++ {
			at := strings.Index(text[from:], secret)
			if at < 0 {
				break
			}
			if hidden == nil {
				hidden = make([]bool, len(text))
			}
			from += at
			for i := range len(secret) {
				hidden[from+i] = true
			}
		}
	}
	if hidden == nil {
		return text
	}
	var masked strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString("***")
		}
	}
	return masked.String()
}

// LongestSecret returns the length of the longest secret, or zero if there is none.
func (s *Secrets) LongestSecret() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.longest
}
