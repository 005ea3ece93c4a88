package shell

import "testing"

func TestWhatDashWouldMisread(t *testing.T) {
	lookup := func(name string) (string, bool) { return "", name == "HOSTNAME" }
	for script, want := range map[string]string{
		"false &> log":                     "&>",
		"a=$(b &>>log)":                    "&>>",
		"if [[ -f a ]]; then b; fi":        "[[ … ]]",
		"((n > 2)) || a":                   "(( … ))",
		"mkdir -p out/{a,b}":               "{a,b} or {1..9}",
		"for i in {1..3}; do a; done":      "{a,b} or {1..9}",
		`cut -d$'\t' -f1`:                  "$'…'",
		`[ "$a" == b ] || c`:               "== in a test",
		"source env.sh; a":                 "source",
		`echo -e 'a\tb'`:                   "echo -e",
		"a+=b; c":                          "+=",
		`rm -r "/tmp/$RANDOM"`:             "$RANDOM",
		"awk '{print $1, $2 == 3}'":        "",
		"grep -E 'a{2,3}[[:alpha:]]' f":    "",
		`find . -exec mv {} ../a,b \;`:     "",
		"docker ps --format {{.A}},{{.B}}": "",
		"echo $((1 + 2)) '&>' a & >b":      "",
		"grep 'a$' source; pip i a==1":     "",
		`bash -c '[[ a ]] &> b'`:           "",
		"echo $HOSTNAME ${UID:-0} ${a},b":  "",
		"UID=$(id -u); echo $UID":          "",
		"cat <<E\n{a,b} &> $'\nE":          "",
		`curl -d "{\"a\":1,\"b\":2}" x`:    "",
	} {
		if got := DashMisreads(script, lookup); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}
