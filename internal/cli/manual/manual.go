// Package manual describes taskq's commands as data, and turns that into the
// help, the man page and the shell completions. It knows nothing of what the
// commands do, or of how their flags are parsed.
//
// The completion scripts hold every word they can offer but the names of jobs.
// They call taskq only with JobQuery, so Tab cannot start a job.
package manual

import "strings"

// Command describes one of taskq's commands.
type Command struct {
	Name, Summary string
	// Group is the heading in the list of commands.
	Group string
	// Synopsis has a line for each form of the command.
	Synopsis string
	// Description is paragraphs, in which indented lines are shown as they are.
	Description string
	Flags       []Flag
	Operands    Operands
}

// Flag describes one flag of a command.
type Flag struct {
	// Long and Short have no dashes. Short may be empty.
	Long, Short string
	// Placeholder names the value, and is empty for a flag that takes none.
	Placeholder string
	// Group is the heading in the help. Groups stand in the order of their first flags.
	Group string
	// Usage leaves out the choices, the default and that the flag may be repeated.
	Usage string
	// Default says what holds without the flag.
	Default string
	// Choices are all the values allowed, and hold nothing that a shell would have to quote.
	Choices    []string
	Takes      Kind
	Repeatable bool
}

// Operands describes what a command takes beside its flags.
type Operands struct {
	// Least and Most bound their number.
	Least, Most int
	// Noun names an operand that is missing, as in "the name of a job".
	Noun string
	// Hint is shown when their number is wrong.
	Hint    string
	Choices []string
	Takes   Kind
	// PassesOn makes what follows an operand and -- arguments for the jobs.
	PassesOn bool
}

// JobQuery is the hidden command with which a script asks for the names of jobs.
// The words of the line follow it, from the command up to the cursor.
const JobQuery = "__jobs"

// Many is the Most of a command that takes any number of operands.
const Many = 1<<31 - 1

// Kind is what an operand or a flag's value stands for, and so what Tab offers.
type Kind int

const (
	// Text is completed only from choices.
	Text Kind = iota
	// File is the path of a file.
	File
	// Directory is the path of a directory.
	Directory
	// Address is a URL, or the path of a file.
	Address
	// Job is the name of a job in a jobfile.
	Job
	// FileOrJob is completed as a job if any matches, and else as a file.
	FileOrJob
	// Program marks operands that are a program and its own arguments, so that
	// taskq's flags end at the first of them.
	Program
)

// TakesValue reports whether the flag is more than a switch.
func (f Flag) TakesValue() bool { return f.Placeholder != "" }

// explanation is the usage, with all that the other fields add to it.
func (f Flag) explanation() string {
	text := f.Usage
	if last := len(f.Choices) - 1; last > 0 {
		text += ": " + strings.Join(f.Choices[:last], ", ") + " or " + f.Choices[last]
	}
	if f.Repeatable {
		text += "; may be repeated"
	}
	if f.Default != "" {
		text += " (default: " + f.Default + ")"
	}
	return text
}

// spellings returns the flag as it is typed, the short form first.
func (f Flag) spellings() []string {
	if f.Short == "" {
		return []string{"--" + f.Long}
	}
	return []string{"-" + f.Short, "--" + f.Long}
}

// valuedFlags returns the spellings of the flags that take a value.
func (c Command) valuedFlags() []string {
	var spellings []string
	for _, f := range c.Flags {
		if f.TakesValue() {
			spellings = append(spellings, f.spellings()...)
		}
	}
	return spellings
}
