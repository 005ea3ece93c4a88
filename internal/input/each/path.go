package each

import "strings"

// of returns what a placeholder makes of a value.
func (p part) of(value string) string {
	switch {
	case p.edit != nil:
		return p.edit(value)
	case p.form != "":
		return pathForm(p.form, value)
	}
	return value
}

// pathForm takes ".", "/", "//" or "/.". Unlike the path package it tidies
// nothing, so ./a, a/../b and URLs keep their form.
func pathForm(form, value string) string {
	trimmed := strings.TrimRight(value, "/")
	if trimmed == "" {
		return value
	}
	cut := strings.LastIndexByte(trimmed, '/') + 1
	dir, base := trimmed[:cut], trimmed[cut:]
	switch form {
	case "/":
		return base
	case "/.":
		return withoutExtension(base)
	case ".":
		return dir + withoutExtension(base)
	}
	switch parent := strings.TrimRight(dir, "/"); {
	case dir == "":
		return "."
	case parent == "":
		return "/"
	default:
		return parent
	}
}

// withoutExtension leaves the leading dots of .bashrc and .. alone.
func withoutExtension(base string) string {
	if dot := strings.LastIndexByte(base, '.'); dot > len(base)-len(strings.TrimLeft(base, ".")) {
		return base[:dot]
	}
	return base
}
