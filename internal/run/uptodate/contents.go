package uptodate

import "fmt"

// Contents has a text for each file, which is the same in any process while the file is.
func (s Snapshot) Contents() (files []string) {
	for _, list := range s {
		for _, entry := range list.entries {
			files = append(files, fmt.Sprintf("%s %x", entry.Path, entry.Digest))
		}
	}
	return files
}
