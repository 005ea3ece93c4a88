package ci

import (
	"fmt"
	"os"
	"strings"
)

// stepSummaryLimit is GitHub's: it shows nothing of a larger file.
const stepSummaryLimit = 1 << 20

// StepSummary is the page that GitHub shows for a step. GitHub looks for secrets
// in the page's Markdown source, where an escaped one would not match, so text
// that may hold one is set as code, which needs no escapes.
type StepSummary struct {
	Heading  string
	Failures []Result
	// Flaky is one line that names the jobs which passed only on a retry.
	Flaky   string
	Slowest []Result
}

// Result is how one piece of work ended.
type Result struct {
	Title string
	// Named is set when Title is a name, and not made of a command or its input.
	Named bool
	// Status and Time fill a row of the slowest.
	Status, Time string
	// Reason is one line and Excerpt is whole lines; both describe a failure.
	Reason, Excerpt string
}

// Append adds the page to the step's summary, as far as there is room. It does
// nothing where the environment names no file for it.
func (s StepSummary) Append() error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	return appendWithin(path, stepSummaryLimit, s.parts())
}

// parts returns the Markdown, the most important first.
func (s StepSummary) parts() []string {
	parts := []string{"\n### " + s.Heading + "\n"}
	for _, r := range s.Failures {
		fence := "``" + backticksFor(r.Excerpt)
		heading := fmt.Sprintf("\n**Failed: %s**: %s\n\n", r.title(), code(r.Reason))
		parts = append(parts, heading+fence+"\n"+r.Excerpt+fence+"\n")
	}
	if s.Flaky != "" {
		parts = append(parts, "\n**Flaky**: "+code(s.Flaky)+"\n")
	}
	for i, r := range s.Slowest {
		r.Title = inCell(r.Title)
		row := fmt.Sprintf("| %s | %s | %s |\n", r.title(), r.Status, r.Time)
		if i == 0 {
			row = "\n| Job, slowest first | Result | Time |\n|---|---|--:|\n" + row
		}
		parts = append(parts, row)
	}
	return parts
}

func (r Result) title() string {
	if r.Named && !strings.ContainsAny(r.Title, "\\`*_[]|~$!&") {
		return strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(r.Title)
	}
	return code(r.Title)
}

// inCell keeps a bar from ending a table's cell. A bar needs an escape even in
// code, so a word with one inside is left out.
func inCell(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		if strings.Trim(word, "|") == "" {
			words[i] = strings.ReplaceAll(word, "|", `\|`)
		} else if strings.Contains(word, "|") {
			words[i] = "…"
		}
	}
	return strings.Join(words, " ")
}

func code(line string) string {
	quote := backticksFor(line)
	return quote + " " + line + " " + quote
}

// backticksFor returns a run of backticks that is longer than any in text.
func backticksFor(text string) string {
	run := "`"
	for strings.Contains(text, run) {
		run += "`"
	}
	return run
}

// appendWithin adds as many parts as fit, counting what others wrote there.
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
