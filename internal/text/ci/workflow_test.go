package ci

import (
	"strings"
	"testing"
)

func TestEveryFormOfAMaskIsLearnt(t *testing.T) {
	for line, secret := range map[string]string{
		"::add-mask::s3cret\n":            "s3cret",
		"\u00a0\v ::ADD-Mask::s3cret\n":   "s3cret",
		"::add-mask a=b::s3cret\r\n":      "s3cret",
		"10%\r::add-mask::s3cret\rmore":   "s3cret",
		"::add-mask::one%0As3%25cret\n":   "s3%cret",
		"said ##[add-mask]s3%3Bc%5Dt\n":   "s3;c]t",
		"::unknown::##[add-mask]s3cret\n": "s3cret",
		"said ::add-mask::s3cret\n":       "",
		"::add-masked::s3cret\n":          "",
	} {
		var w Workflow
		var text, masks string
		w.Sift([]byte("before\n"+line), func(b []byte) { text += string(b) }, func(b []byte) { masks += string(b) })
		if secret == "" {
			if masks != "" || text != "before\n"+line || w.LongestSecret() != 0 {
				t.Errorf("%q was taken for a mask", line)
			}
		} else if masks != line || text != "before\n" || w.Mask("a "+secret+" b") != "a *** b" {
			t.Errorf("%q: passed %q as a mask, and shows %q", line, masks, w.Mask(secret))
		}
	}
}

func TestPauseIsFollowedAcrossWrites(t *testing.T) {
	const mask = "::add-mask::x\n"
	var pause Pause
	follow := func(text string) {
		for _, c := range []byte(text) {
			pause.Follow([]byte{c})
		}
	}
	follow("::stop-commands::Tok3n\n::stop-commands::ignored\n")
	if got, want := pause.Around(mask), "::Tok3n::\n"+mask+"::stop-commands::Tok3n\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	follow("job | ##[tok3n]\n")
	if got := pause.Around(mask); got != mask {
		t.Errorf("after the pause, got %q", got)
	}
}

func TestStepSummaryHoldsItsTextUnchanged(t *testing.T) {
	const secret = "p&s_s<w`o*r\"d```"
	result := Result{Title: "login " + secret + " a|b | c", Reason: secret, Excerpt: secret + "\n"}
	page := strings.Join(StepSummary{Failures: []Result{result}, Slowest: []Result{result}}.parts(), "")
	if strings.Count(page, secret) != 4 || !strings.Contains(page, "\n``````\n"+secret+"\n``````\n") ||
		!strings.Contains(page, ` … \| c`) {
		t.Errorf("got:\n%s", page)
	}
}

func TestSecretsAreFoundInTheEnvironment(t *testing.T) {
	for pair, want := range map[string]string{
		"API_TOKEN=s3cret-s3cret":              "***",
		"PGPASSWORD=s3cret-s3cret":             "***",
		"db_pass=s3cret-s3cret":                "***",
		"SSH_KEY=-\r\ns3cret-s3cret\r\n-":      "***",
		"DB_URL=redis://:s3cret-s3cret@db/0":   "***",
		"API_TOKEN=s3cret":                     "s3cret-s3cret",
		"PWD=s3cret-s3cret":                    "s3cret-s3cret",
		"SSH_AUTH_SOCK=s3cret-s3cret":          "s3cret-s3cret",
		"TOKENIZER=s3cret-s3cret":              "s3cret-s3cret",
		"GIT_AUTHOR_EMAIL=s3cret-s3cret@a.org": "s3cret-s3cret",
	} {
		var s Secrets
		s.AddEnv([]string{pair})
		if got := s.Mask("s3cret-s3cret"); got != want {
			t.Errorf("with %q: got %q, want %q", pair, got, want)
		}
	}
}
