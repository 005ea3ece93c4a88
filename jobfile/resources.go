package jobfile

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

const (
	// mostUnits keeps the variable that lists a count's units within the system's limit.
	mostUnits = 10_000
	unitsHint = "give a count such as 2, or a list such as a,b; a list of one ends in a comma, as in 0,"
)

// ParseResource reads NAME=N, which stands for the units 0 to N-1, or NAME=a,b.
func ParseResource(text string) (name string, units []string, err error) {
	name, value, found := strings.Cut(text, "=")
	if !found {
		return "", nil, hint.Errorf("write NAME=2 or NAME=a,b", "it names no units")
	}
	if err := checkResourceName(name); err != nil {
		return "", nil, err
	}
	units, err = parseUnits(value)
	return name, units, err
}

func checkResourceName(name string) error {
	if name == "" || strings.TrimLeftFunc(name, isWordCharacter) != "" {
		return hint.Errorf("use letters, digits, _ and -; it is also the name of a variable",
			"%.60q cannot be the name of a resource", name)
	}
	return nil
}

func parseUnits(text string) ([]string, error) {
	text = strings.TrimSpace(text)
	if text == "" || strings.Trim(text, "+-.0123456789") != "" || strings.Count(text, ".") > 1 {
		units := strings.SplitN(strings.TrimSuffix(text, ","), ",", mostUnits+1)
		for i := range units {
			units[i] = strings.TrimSpace(units[i])
		}
		return units, checkUnits(units)
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 || count > mostUnits {
		return nil, hint.Errorf(unitsHint, "a count is a whole number from 1 to 10,000")
	}
	units := make([]string, count)
	for i := range units {
		units[i] = strconv.Itoa(i)
	}
	return units, nil
}

func checkUnits(units []string) error {
	switch {
	case len(units) == 0 || slices.Contains(units, ""):
		return hint.Errorf(unitsHint, "a unit is missing")
	case len(units) > mostUnits:
		return errors.New("it has more than the limit of 10,000 units")
	case slices.ContainsFunc(units, func(unit string) bool { return strings.Contains(unit, ",") }):
		return hint.Errorf("a job gets its units with commas between them", "a unit cannot hold a comma")
	}
	return nil
}

// declareResources reads the top-level key. Those from flags, already known, beat it.
func (p *parser) declareResources(section entry) {
	all := job.Resources{}
	for _, e := range p.section(section, asTyped, "give each a count or a list, as in {db: 1, gpu: [0, 2]}") {
		p.report(e.key, checkResourceName(e.name))
		all[e.name] = p.units(e)
		if !p.spend(positionOf(e.key), len(all[e.name])) {
			return
		}
	}
	maps.Copy(all, p.resources)
	p.resources = all
}

// units returns nil if they are wrong.
func (p *parser) units(e entry) (units []string) {
	before := p.failures
	for _, item := range p.items(e.value) {
		unit, _ := p.word(entry{e.name, item, item})
		units = append(units, unit)
	}
	if p.failures > before || p.aborted {
		return nil
	}
	err := checkUnits(units)
	if e.value.Kind == yaml.ScalarNode {
		units, err = parseUnits(units[0])
	}
	if err != nil {
		p.fail(e.value, "give a count such as 2, or a list such as [a, b]", "resource %.60s: %v", e.name, err)
		return nil
	}
	return units
}

// uses reads a name, a list of names, or a mapping of name to number of units.
func (p *parser) uses(section entry) (uses []job.Use) {
	seen := map[string]bool{}
	add := func(at *yaml.Node, use job.Use) {
		switch units, known := p.resources[use.Resource]; {
		case !known && !p.anyResource:
			p.unknownResource(at, use.Resource)
		case units != nil && use.Units > len(units):
			p.fail(at, "use fewer, or give the resource more",
				"this job uses %d units of %.60s, which has only %d", use.Units, use.Resource, len(units))
		case seen[use.Resource]:
			p.fail(at, "for several units write {NAME: 2}", "uses names %.60s twice", use.Resource)
		}
		seen[use.Resource] = true
		uses = append(uses, use)
	}
	if section.value.Kind == yaml.MappingNode {
		for _, e := range p.entries(section.value, asTyped) {
			add(e.key, job.Use{Resource: e.name, Units: p.count(e, 1, "")})
		}
		return uses
	}
	for _, item := range p.items(section.value) {
		if name, ok := p.word(entry{"uses", section.key, item}); ok {
			add(item, job.Use{Resource: name, Units: 1})
		}
	}
	return uses
}

func (p *parser) unknownResource(at *yaml.Node, name string) {
	advice := "declare it under resources at the top of a jobfile, or with --resource NAME=N"
	if p.failures < mostProblems {
		advice = suggest(name, slices.Sorted(maps.Keys(p.resources)), advice)
	}
	p.fail(at, advice, "unknown resource %.60q", name)
}
