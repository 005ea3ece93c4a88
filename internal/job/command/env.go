package command

import (
	"os"
	"slices"
	"strings"
)

// LookupEnv finds a variable as the command would: the last pair of that name in
// Env wins, and this process's environment has the rest.
func (s *Spec) LookupEnv(name string) (value string, found bool) {
	for _, pair := range slices.Backward(s.Env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value, true
		}
	}
	return os.LookupEnv(name)
}
