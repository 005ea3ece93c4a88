package main

import (
	"cmp"
	"fmt"
	"time"
)

// unsetMaintainer is what nFPM writes where none is given.
const unsetMaintainer = "Unset Maintainer <unset@localhost>"

const changelogFormat = `taskq (%s) unstable; urgency=medium

  * Built from the repository, whose history lists the changes.

 -- %s  %s
`

const copyrightFormat = `The licence of taskq itself: %s.

The libraries that are linked in have their own authors and licences, whose
texts are in /usr/share/doc/taskq/licenses.
`

const lintianOverrides = `# One static binary is the design: it needs nothing but /bin/sh.
taskq: statically-linked-binary [usr/bin/taskq]
`

// debianFiles are those that Debian's policy asks of every package.
func (r release) debianFiles() []file {
	maintainer, license := cmp.Or(r.owner.Maintainer, unsetMaintainer), cmp.Or(r.owner.License, "none is stated")
	changelog := fmt.Appendf(nil, changelogFormat,
		packageVersion("deb", r.version), maintainer, r.date.UTC().Format(time.RFC1123Z))
	return []file{
		{"share/doc/taskq/changelog.gz", compressDoc(changelog), 0o644},
		{"share/doc/taskq/copyright", fmt.Appendf(nil, copyrightFormat, license), 0o644},
		{"share/lintian/overrides/taskq", []byte(lintianOverrides), 0o644},
	}
}
