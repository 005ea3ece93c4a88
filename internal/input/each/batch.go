package each

import "iter"

// mostArgumentBytes bounds a batch. The smallest limit of a supported system
// is 128 KiB, which the environment shares. A fixed bound gives the same
// batches everywhere, which --resume and --remote rely on.
const mostArgumentBytes = 96 << 10

// batches joins items for -n, as far as they fit into the arguments of a process.
func (s *Source) batches(items iter.Seq2[item, error], command *command) iter.Seq2[item, error] {
	if s.options.MaxItems <= 1 {
		return items
	}
	return func(yield func(item, error) bool) {
		var batch item
		fixed, size := command.size(nil), 0
		mayCut := command.columnsUsed() == 0 // Items that {1} and {2} name must stay together.
		flush := func() bool {
			full := batch
			batch, size = item{}, 0
			return full.values == nil || yield(full, nil)
		}
		for next, err := range items {
			if err != nil {
				if flush() {
					yield(item{}, err)
				}
				return
			}
			added := command.size(next.values) - fixed
			if mayCut && fixed+size+added > mostArgumentBytes && !flush() {
				return
			}
			if batch.values == nil {
				batch.line = next.line
			}
			batch.values, size = append(batch.values, next.values...), size+added
			if len(batch.values) == s.options.MaxItems && !flush() {
				return
			}
		}
		flush()
	}
}
