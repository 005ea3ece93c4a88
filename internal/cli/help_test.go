package cli

import (
	"strings"
	"testing"
)

func TestEveryHelpHasAnExampleAndEveryFlag(t *testing.T) {
	for _, command := range newApp().VisibleCommands() {
		var help strings.Builder
		printHelp(&help, "", command)
		if _, examples, _ := strings.Cut(help.String(), "Example"); !strings.Contains(examples, "taskq "+command.Name) {
			t.Errorf("%s has no example", command.Name)
		}
		for _, flag := range command.VisibleFlags() {
			if !strings.Contains(help.String(), " --"+flag.Names()[0]) {
				t.Errorf("%s does not show --%s", command.Name, flag.Names()[0])
			}
		}
	}
}
