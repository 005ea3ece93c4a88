package output

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// isWorkflowCommand reports a line such as "::warning::text", which a prefix
// would disable.
func isWorkflowCommand(line []byte) bool {
	rest, found := bytes.CutPrefix(bytes.TrimLeft(line, " \t"), []byte("::"))
	if !found {
		return false
	}
	name, _, found := bytes.Cut(rest, []byte("::"))
	name, _, _ = bytes.Cut(name, []byte(" "))
	return found && len(name) > 0 && len(bytes.Trim(bytes.ToLower(name), "abcdefghijklmnopqrstuvwxyz-")) == 0
}

func escapeMessage(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(text)
}

func escapeProperty(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeMessage(text))
}

// annotate marks a failure at the job's line in the jobfile.
func (o *Output) annotate(event Event, tail string) {
	level, place := "error", ""
	if event.Value.AllowFailure {
		level = "warning"
	}
	if o.options.Path != "" && event.Value.Line > 0 {
		place = fmt.Sprintf("file=%s,line=%d,", escapeProperty(inRepository(o.options.Path)), event.Value.Line)
	}
	name := o.Mask(title(event.Value))
	message := name + ": " + inert(event.Reason)
	for _, line := range lastLines(tail, tailLines/2) {
		message += "\n" + shorten(line, 400)
	}
	command := fmt.Sprintf("::%s %stitle=%s::%s\n", level, place, escapeProperty(name+" failed"), escapeMessage(message))
	o.console.print(stdout, taskq, []byte(command))
}

// inRepository returns path as GitHub looks it up: from the checkout's root.
func inRepository(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		if relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return filepath.Clean(path)
}
