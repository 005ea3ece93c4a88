package jobfile

import "testing"

func TestDirCannotUseAComputedValue(t *testing.T) {
	t.Setenv("ST", "dev")
	const start = "- cmd: x\n  env: {ST: {sh: echo real}, SUB: a/$ST, PLAIN: b}\n  dir: "
	for _, dir := range []string{"$ST", "${ST:-dev}", "${ST:+x}", "$SUB", "${NOT_SET_HERE:-$SUB}"} {
		checkRefusals(t, []refusal{{start + dir, "3:8: dir " + dir + " cannot use a value that {sh: …}", "cd"}})
	}
	checkRefusals(t, []refusal{
		{"defaults: {dir: $ST}\njobs:\n  a: {cmd: x, env: {ST: {sh: x}}}", "3:3: dir $ST cannot use", "cd"},
	})
	equal(t, jobsOf(t, start+"$PLAIN")[0].Dir, "b")
	equal(t, jobsOf(t, "defaults: {env: {ST: {sh: x}}}\njobs: [{cmd: x, env: {ST: own}, dir: $ST}]")[0].Dir, "own")
}
