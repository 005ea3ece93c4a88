package manual

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

const pageHead = `.TH TASKQ 1 "" "taskq %s" "User Commands"
.nh
.ad l
.SH NAME
taskq \- run shell jobs concurrently
.SH SYNOPSIS
.B taskq
.I command
[flags] [operands]
.br
.B taskq \-\-version
.SH DESCRIPTION
.B taskq
runs shell commands from a jobfile, a pipe or its arguments, a bounded number at a time.
Jobs can wait for a time or for each other, be skipped while they are up to date, be retried,
repeat on a schedule, stay up as services, and run on workers that share a queue.
.SH COMMANDS
`

const pageFoot = `.SH EXIT STATUS
.TP
.B 0
Every job succeeded, or was allowed to fail.
.TP
.B 1
A job or its cleanup failed or timed out; for \fBstatus\fR, the pool is unhealthy.
.TP
.B 2
Bad flags or bad input.
.TP
.B 3
taskq could not write its output, log or report, or reach the queue.
.PP
After INT, TERM, HUP, QUIT or a closed stdout, taskq stops its jobs
and ends so that a shell sees 128 plus the signal's number.
.SH ENVIRONMENT
.TP
.B TASKQ_SHARED_CACHE
The shared cache, as a directory or a URL.
.TP
.B TASKQ_SHARED_CACHE_TOKEN, TASKQ_SHARED_CACHE_PASSWORD
Its bearer token, or the password of the user in its URL.
.TP
.B TASKQ_JOBS
The default for \fB\-j\fR.
.TP
.BR TASKQ_QUEUE ", " TASKQ_POOL
The defaults for \fB\-\-queue\fR and \fB\-\-pool\fR.
.TP
.BR NO_COLOR ", " FORCE_COLOR
Turn colour off or on, unless \fB\-\-color\fR decides.
.TP
.B TMPDIR
Where output that has to wait is kept.
.TP
.BR TASKQ_JOB_NAME ", " TASKQ_SLOT ", " TASKQ_ATTEMPT
Set for each job.
.SH FILES
.TP
.BR taskq.yaml ", " taskq.yml
A project's jobfile, in the current directory or above.
.TP
.B .taskq
A cache of digests and durations, beside the jobfile or in the current directory.
.TP
.B taskq/queue.db
The default queue, under XDG_STATE_HOME or \(ti/.local/state.
.SH SEE ALSO
.BR xargs (1),
.BR make (1),
.BR sh (1)
.PP
The jobfile reference and the other guides are installed in
.IR share/doc/taskq .
`

// Page returns the man page, as roff.
func Page(version string, commands []*cli.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, pageHead, roff(version))
	described := map[string]describedFlag{}
	for _, c := range commands {
		fmt.Fprintf(&page, ".SS %s: %s\n.nf\n%s\n.fi\n", roff(c.Name), roff(c.Usage), roffLines(synopsis(c)))
		writeDescription(&page, c.Description)
		writeFlags(&page, c, described)
	}
	return page.String() + pageFoot
}

func writeDescription(page *strings.Builder, text string) {
	page.WriteString(".PP\n")
	for line := range strings.SplitSeq(text, "\n") {
		switch {
		case line == "":
			page.WriteString(".PP\n")
		case line[0] == ' ':
			fmt.Fprintf(page, ".nf\n%s\n.fi\n", roffLines(line))
		default:
			fmt.Fprintln(page, roffLines(line))
		}
	}
}

type describedFlag struct {
	Flag
	command string
}

// writeFlags only names the flags that an earlier command has described.
func writeFlags(page *strings.Builder, c *cli.Command, described map[string]describedFlag) {
	var owners []string
	shared, group := map[string][]string{}, ""
	for _, f := range flagsOf(c) {
		if earlier := described[f.Long]; earlier.Short == f.Short && earlier.explanation == f.explanation {
			if shared[earlier.command] == nil {
				owners = append(owners, earlier.command)
			}
			shared[earlier.command] = append(shared[earlier.command], "--"+f.Long)
			continue
		}
		described[f.Long] = describedFlag{f, c.Name}
		if f.group != group {
			group = f.group
			fmt.Fprintf(page, ".PP\n.I %s:\n", roff(group))
		}
		names := roff(strings.Join(f.spellings(), ", "))
		fmt.Fprintf(page, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", names, roff(f.Placeholder), roffLines(f.explanation))
	}
	for _, owner := range owners {
		fmt.Fprintf(page, ".PP\nAs for \\fB%s\\fR: %s.\n", roff(owner), roff(strings.Join(shared[owner], ", ")))
	}
}

// roff keeps text as it is typed, so that an example can be pasted.
func roff(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch i := strings.IndexRune("\\-'`\"~^", r); {
		case i >= 0:
			out.WriteString([...]string{`\e`, `\-`, `\(aq`, `\(ga`, `\(dq`, `\(ti`, `\(ha`}[i])
		case r > '~':
			fmt.Fprintf(&out, `\[u%04X]`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// roffLines also keeps a line that begins with a dot from being a request.
func roffLines(text string) string { return `\&` + strings.ReplaceAll(roff(text), "\n", "\n\\&") }
