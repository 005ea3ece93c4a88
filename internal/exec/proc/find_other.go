//go:build !linux

package proc

// Find finds nothing, since there is no /proc to look in.
func Find(int, string) *Found { return nil }
