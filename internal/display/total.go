package display

// ShowsBar reports whether there is a bar, and so any use for ExpectUnread.
func (o *Output) ShowsBar() bool { return o.progress != nil && o.progress.changes != nil }

// ExpectUnread gives the bar a way to ask how many jobs the input still holds.
// A negative answer means that the input has grown, so there is no telling.
func (o *Output) ExpectUnread(count func() int) {
	o.board.countUnread.Store(&count)
	o.progress.changed()
}

// unread returns the number of jobs that are still to come from the input, if it is known.
func (b *board) unread() (count int, known bool) {
	if b.inputDone.Load() {
		return 0, true
	}
	countUnread := b.countUnread.Load()
	if countUnread == nil {
		return 0, false
	}
	count = (*countUnread)()
	return max(count, 0), count >= 0
}
