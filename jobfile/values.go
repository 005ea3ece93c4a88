package jobfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

func kindName(n *yaml.Node) string {
	if n.Kind == yaml.SequenceNode {
		return "a list"
	}
	return "a mapping"
}

// text returns a single value as it was typed, whatever type YAML gave it.
func (p *parser) text(e entry) (string, bool) {
	switch n := e.value; {
	case p.aborted:
	case n.Kind != yaml.ScalarNode:
		p.fail(n, "if that is the text you mean, put it in quotes", "%.60s must be a single value, not %s", e.name, kindName(n))
	case p.isJSON && strings.Contains(n.Value, "\x00"):
		p.fail(n, `no program can be given one; remove the \u0000`, "%.60s holds a NUL byte", e.name)
	case strings.Contains(n.Value, "\x00"):
		p.fail(n, `inside double quotes \0 is a NUL: use single quotes`, "%.60s holds a NUL byte", e.name)
	case n.Anchor != "" && !p.isAliased(n):
		p.fail(n, quoteHint+"; or remove the anchor, which no alias uses", "YAML reads %.60q as an anchor and drops it", "&"+n.Anchor)
	default:
		return n.Value, true
	}
	return "", false
}

// word returns a value that must not be blank, without the space around it.
func (p *parser) word(e entry) (string, bool) {
	text, ok := p.text(e)
	text = strings.TrimSpace(text)
	if ok && text == "" {
		p.fail(e.key, "give it one or remove it; a value that starts with # needs quotes", "%s has no value", e.name)
		return "", false
	}
	return text, ok
}

// dir leaves a job's leading $ to checkVariables, which knows the matrix.
func (p *parser) dir(d *draft, e entry) string {
	dir, _ := p.word(e)
	if dir == "~" || strings.HasPrefix(dir, "~/") || strings.HasPrefix(dir, "$") && d.isDefaults {
		p.refuseDir(e.value, dir)
	}
	return dir
}

func (p *parser) refuseDir(n *yaml.Node, dir string) {
	p.fail(n, sprintf("write the path in full, or start the command with: cd %.60s &&", dir), "dir is not expanded")
}

func (p *parser) duration(e entry) time.Duration {
	text, ok := p.word(e)
	if !ok {
		return 0
	}
	// JSON encoders write small numbers as 5e-05.
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && e.value.Tag == "!!float" && strings.ContainsAny(text, "eE") {
		text = strconv.FormatFloat(seconds, 'f', -1, 64)
	}
	d, err := phrase.ParseDuration(text)
	if err != nil {
		p.fail(e.value, hint.Of(err), "%s: %v", e.name, err)
	}
	return d
}

func (p *parser) durationAboveZero(e entry, advice string) time.Duration {
	before := p.failures
	d := p.duration(e)
	if d == 0 && p.failures == before {
		p.fail(e.value, advice, "%s cannot be zero", e.name)
	}
	return d
}

// count reads a whole number in decimal: YAML would take 010 for 8 and 1.5 for 1.
func (p *parser) count(e entry, least int) int {
	text, ok := p.word(e)
	if !ok {
		return 0
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 32)
	if err != nil || int(n) < least {
		p.fail(e.value, fmt.Sprintf("use digits only, from %d to %d", least, math.MaxInt32),
			"%s must be a whole number, %d or more, not %.60q", e.name, least, text)
		return 0
	}
	return int(n)
}

func (p *parser) boolean(e entry) bool {
	text, ok := p.word(e)
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		if ok {
			p.fail(e.value, "write true or false", "%s must be true or false, not %.60q", e.name, text)
		}
	}
	return false
}

func isNameCharacter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
