// Package manual turns urfave/cli's commands and flags into the help, the man page
// and the shell completions. It knows nothing of what the commands do.
//
// The completion scripts hold every word they can offer but the names of jobs.
// They call taskq only with JobQuery. The library's own completion would run the
// command that is being typed, if the line has a --.
package manual

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// JobQuery is the hidden command with which a script asks for the names of jobs.
// The words of the line follow it, from the command up to the cursor.
const JobQuery = "__jobs"

// Kind is what an operand or a flag's value stands for, and so what Tab offers.
type Kind int

// The kinds. The placeholder of a value decides its kind.
const (
	Text      Kind = iota // Completed only from choices.
	File                  // FILE or LOG
	Directory             // DIR or DIRECTORY
	Address               // ADDRESS: a URL, or the path of a file.
	Job                   // GLOB: the name of a job in a jobfile.
	FileOrJob             // [FILE] [JOB...]: a job if any matches, and else a file.
	Program               // COMMAND [ARG...]: a program and its own arguments.
)

func kindOf(placeholder string) Kind {
	switch strings.Trim(placeholder, "[.]") {
	case "FILE", "LOG":
		return File
	case "DIR", "DIRECTORY":
		return Directory
	case "ADDRESS":
		return Address
	case "GLOB":
		return Job
	}
	return Text
}

// operandsOf reads from a command's ArgsUsage what its operands are.
func operandsOf(c *cli.Command) (_ Kind, choices []string) {
	switch {
	case strings.HasPrefix(c.ArgsUsage, "[FILE] [JOB...]"):
		return FileOrJob, nil
	case strings.HasPrefix(c.ArgsUsage, "COMMAND [ARG...]"):
		return Program, nil
	case strings.Contains(c.ArgsUsage, "|"):
		return Text, strings.Split(c.ArgsUsage, "|")
	}
	return kindOf(c.ArgsUsage), nil
}

// synopsis has a line for each form of the command.
func synopsis(c *cli.Command) string {
	switch {
	case c.UsageText != "":
		return c.UsageText
	case len(c.Flags) > 0:
		return strings.TrimSpace("taskq " + c.Name + " [flags] " + c.ArgsUsage)
	}
	return strings.TrimSpace("taskq " + c.Name + " " + c.ArgsUsage)
}

// Flag is what can be read from one of the library's flags, whatever its type.
type Flag struct {
	Long, Short string // Without dashes. Short may be empty.
	Placeholder string // Empty for a flag that takes no value.
	Default     string // What holds without the flag.
	Choices     []string
	Takes       Kind

	group, explanation string
}

// Describe reads a flag. It has choices if it has a method Choices.
func Describe(flag cli.Flag) Flag {
	names, doc := append(slices.Clip(flag.Names()), ""), flag.(cli.DocGenerationFlag)
	f := Flag{Long: names[0], Short: names[1], group: flag.(cli.CategorizableFlag).GetCategory()}
	usage := strings.Split(doc.GetUsage(), "`")
	f.explanation = strings.Join(usage, "")
	if doc.TakesValue() {
		f.Placeholder, f.Takes, f.Default = usage[1], kindOf(usage[1]), doc.GetDefaultText()
	}
	if f.Default != "" {
		f.explanation += " (default: " + f.Default + ")"
	}
	if limited, ok := flag.(interface{ Choices() []string }); ok {
		f.Choices = limited.Choices()
	}
	return f
}

// TakesValue reports whether the flag is more than a switch.
func (f Flag) TakesValue() bool { return f.Placeholder != "" }

// spellings returns the flag as it is typed, the short form first.
func (f Flag) spellings() []string {
	if f.Short == "" {
		return []string{"--" + f.Long}
	}
	return []string{"-" + f.Short, "--" + f.Long}
}

func flagsOf(c *cli.Command) (flags []Flag) {
	for _, flag := range c.Flags {
		flags = append(flags, Describe(flag))
	}
	return flags
}

// valuedFlags returns the spellings of the flags that take a value.
func valuedFlags(c *cli.Command) string {
	var spellings []string
	for _, f := range flagsOf(c) {
		if f.TakesValue() {
			spellings = append(spellings, f.spellings()...)
		}
	}
	return strings.Join(spellings, " ")
}
