package jobfile

import (
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

// CheckPool refuses a text that cannot be the name of a pool.
func CheckPool(name string) error {
	const characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "" || len(name) > 100 || strings.Trim(name, characters) != "" {
		return hint.Errorf("use up to 100 letters, digits, dots, dashes and underscores", "%.120q cannot name a pool", name)
	}
	return nil
}

func (p *parser) pool(e entry) string {
	name, ok := p.word(e)
	if err := CheckPool(name); ok && err != nil {
		p.fail(e.value, hint.Of(err), "%v", err)
	}
	return name
}
