package phrase

import (
	"errors"
	"strings"

	"github.com/docker/go-units"
)

// ParseSize reads a number of bytes above 0, such as 500M or 1.5GiB. Every unit
// is a power of 1024.
func ParseSize(text string) (int64, error) {
	const exbibyte = 1 << 60 // More may have overflowed.
	size, err := units.RAMInBytes(strings.TrimSpace(text))
	if err != nil || size < 1 || size > exbibyte {
		return 0, errors.New("not a size above 0")
	}
	return size, nil
}
