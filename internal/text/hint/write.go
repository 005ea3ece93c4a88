package hint

// CannotWrite says which of taskq's own files err is about. It passes nil through.
func CannotWrite(what string, err error) error {
	if err == nil {
		return nil
	}
	return Errorf("name a file that you may write, in a directory that exists and has room",
		"cannot write the %s: %w", what, err)
}
