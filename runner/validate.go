package runner

import (
	"fmt"
	"slices"
)

// validate refuses a batch that could never finish.
func (r *Runner[T]) validate(tasks []Task[T]) error {
	index := map[string]int{}
	for i := range tasks {
		task := &tasks[i]
		if task.Repeat != nil && (task.Service || len(task.Needs) > 0) {
			return fmt.Errorf("task %q repeats, so it can neither have needs nor be a service", task.Name)
		}
		if err := r.validateUses(task); err != nil {
			return err
		}
		if task.Name == "" {
			continue
		}
		if _, twice := index[task.Name]; twice || r.named[task.Name] != nil {
			return fmt.Errorf("two tasks are named %q", task.Name)
		}
		index[task.Name] = i
	}

	unmet, dependants := map[int]int{}, map[int][]int{}
	for i := range tasks {
		for _, name := range tasks[i].Needs {
			var repeats bool
			if need, ok := index[name]; ok {
				unmet[i]++
				dependants[need] = append(dependants[need], i)
				repeats = tasks[need].Repeat != nil
			} else if earlier := r.named[name]; earlier != nil {
				repeats = earlier.Repeat != nil
			} else {
				return fmt.Errorf("task %q needs %q, which does not exist", tasks[i].Name, name)
			}
			if repeats {
				return fmt.Errorf("task %q needs %q, which repeats", tasks[i].Name, name)
			}
		}
	}
	if i, found := firstInCycle(unmet, dependants); found {
		return fmt.Errorf("task %q waits on a cycle of needs", tasks[i].Name)
	}
	return nil
}

// firstInCycle strikes out every task whose needs can be met, and returns the
// first of those that are left.
func firstInCycle(unmet map[int]int, dependants map[int][]int) (first int, found bool) {
	var free []int
	for need := range dependants {
		if unmet[need] == 0 {
			free = append(free, need)
		}
	}
	for i := 0; i < len(free); i++ {
		for _, dependant := range dependants[free[i]] {
			unmet[dependant]--
			if unmet[dependant] == 0 {
				delete(unmet, dependant)
				free = append(free, dependant)
			}
		}
	}
	for i := range unmet {
		if !found || i < first {
			first, found = i, true
		}
	}
	return first, found
}

func (r *Runner[T]) validateUses(task *Task[T]) error {
	if task.Service && len(task.Uses) > 0 {
		return fmt.Errorf("task %q is a service, so it cannot use a resource", task.Name)
	}
	for i, use := range task.Uses {
		switch known := r.resources[use.Resource]; {
		case known == nil:
			return fmt.Errorf("task %q uses %q, which does not exist", task.Name, use.Resource)
		case use.Units < 1 || use.Units > known.size:
			return fmt.Errorf("task %q uses %d units of %q, which has %d", task.Name, use.Units, use.Resource, known.size)
		case slices.ContainsFunc(task.Uses[:i], func(earlier Use) bool { return earlier.Resource == use.Resource }):
			return fmt.Errorf("task %q uses %q twice", task.Name, use.Resource)
		}
	}
	return nil
}
