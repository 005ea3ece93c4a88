package queue

// holdsFor returns a hold for each of the jobs that is still to start after its needs.
// They go before the jobs of an add, since a new need that ends quickly would
// otherwise start an old dependant that a later step is to replace or remove.
func holdsFor(old []*Record) (holds []addition) {
	for _, record := range old {
		if record.startsAfterNeeds() {
			holds = append(holds, addition{Name: record.Name, Holds: true})
		}
	}
	return holds
}

// hold is a pause, which ends with the job's replacement.
func (d *draft) hold() error {
	if !d.startsAfterNeeds() {
		return errUnchanged
	}
	d.Paused = true
	if d.Run == nil {
		d.await()
	}
	return nil
}

// withoutHolds drops the records that the additions at their places have only held.
func withoutHolds(jobs []addition, records []*Record) []*Record {
	added := records[:0]
	for i, record := range records {
		if !jobs[i].Holds {
			added = append(added, record)
		}
	}
	return added
}
