package main

import "testing"

func TestVersionsFollowEachFormatsRules(t *testing.T) {
	for _, test := range []struct{ format, version, want string }{
		{"deb", "1.2.3", "1.2.3"},
		{"rpm", "1.2.3-rc.1", "1.2.3~rc.1"},
		{"apk", "1.2.3", "1.2.3-r0"},
		{"apk", "1.2.3-rc.1", "1.2.3_rc1-r0"},
		{"apk", "0.0.0-devel", "0.0.0_pre-r0"},
		{"apk", "1.2.4-0.20300105143000-0a1b2c3d4e5f+dirty", "1.2.4_pre20300105143000-r0"},
	} {
		if got := packageVersion(test.format, test.version); got != test.want {
			t.Errorf("%s as a %s: got %s, want %s", test.version, test.format, got, test.want)
		}
	}
}
