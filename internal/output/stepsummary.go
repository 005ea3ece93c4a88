package output

import (
	"fmt"
	"os"
	"strings"

	"github.com/taskq/taskq/runner"
)

// stepSummaryLimit is GitHub's: it shows nothing of a larger file.
const stepSummaryLimit = 1 << 20

func (o *Output) writeStepSummary(counts runner.Counts) {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" || ended(counts) == 0 {
		return
	}
	if err := appendWithin(path, stepSummaryLimit, o.stepSummary(counts)); err != nil {
		o.Warn("cannot write the step summary: " + err.Error())
	}
}

// stepSummary returns Markdown in parts, the most important first.
func (o *Output) stepSummary(counts runner.Counts) (parts []string) {
	parts = append(parts, "\n### taskq: "+o.tally(counts, false)+"\n")
	for _, f := range o.ledger.failures {
		job := *f.Value
		job.Cmd = o.Mask(job.Cmd) // before it is shortened
		f.Value = &job
		parts = append(parts, fmt.Sprintf("\n**Failed: %s**%s\n\n<pre>\n%s</pre>\n",
			o.markdown(title(&job)), o.markdown(outcome(f.Event)), escapeHTML(o.Mask(o.evidence(f)))))
	}
	for i, event := range o.ledger.rank() {
		row := fmt.Sprintf("| %s | %s | %s |\n", o.markdown(title(event.Value)), event.Status, span(event.End.Sub(event.Start)))
		if i == 0 {
			row = "\n| Job, slowest first | Result | Time |\n|---|---|--:|\n" + row
		}
		parts = append(parts, row)
	}
	return parts
}

func (o *Output) markdown(text string) string {
	var escaped strings.Builder
	for _, r := range escapeHTML(o.Mask(text)) {
		if strings.ContainsRune("\\`*_[]|~$!", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func escapeHTML(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

// appendWithin adds as many parts as fit, counting what the jobs wrote there.
func appendWithin(path string, limit int, parts []string) error {
	const cutShort = "\nThe rest is in the log.\n"
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	room := limit - int(info.Size()) - len(cutShort)
	var text strings.Builder
	for _, part := range parts {
		if text.Len()+len(part) > room {
			if text.Len() > 0 {
				text.WriteString(cutShort)
			}
			break
		}
		text.WriteString(part)
	}
	_, err = file.WriteString(text.String())
	return err
}
