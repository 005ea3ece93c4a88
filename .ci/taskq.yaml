# The project's checks. .ci/run installs what they need, and runs them from the top of the checkout.
concurrency: 1 # Each of them can use every core.
defaults:
  env:
    TASKQ_TEST_REQUIRE_REDIS: 1 # The tests then fail rather than fall back to miniredis.
jobs:
  format:
    desc: gofmt has nothing to change
    cmd: "! gofmt -l . | grep ."
  build:
    desc: The type check
    cmd: go build ./...
  vet:
    desc: go vet, for each system
    cmd: go vet ./...
    matrix: {GOOS: [linux, darwin, freebsd]}
    needs: build
  lint:
    desc: golangci-lint, on the tests too
    # Its cache is keyed by content but holds absolute paths, so a shared one reports on the files of other checkouts.
    cmd: |
      export GOLANGCI_LINT_CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/taskq-ci/lint-$(pwd -P | sha256sum | cut -c1-12)"
      lint=$(.ci/tool github.com/golangci/golangci-lint/v2/cmd/golangci-lint v2.12.2)
      "$lint" run ./...
      "$lint" run --build-tags purego ./internal/exec/proc
    needs: build
  test:
    desc: The README's test command
    cmd: go test ./...
    needs: build
  portable:
    desc: The process tests without the assembly
    # That way cannot guard a job's first moments against KILL or Ctrl-Z: see docs/run.md.
    cmd: |
      export GOFLAGS="$GOFLAGS -tags=purego"
      go test ./internal/exec/proc ./internal/run -skip 'TestNoGrandchildIsLeft/KILL|TestCtrlZAmidStarts'
    needs: build
  arm64:
    desc: The process and signal tests for arm64, under QEMU
    env: {GOARCH: arm64, TASKQ_TEST_EMULATOR: qemu-aarch64}
    cmd: |
      go vet ./internal/exec/proc
      go test -exec qemu-aarch64 ./internal/exec/proc
      tests=$(grep -ohP '^func \KTest\w+' internal/run/stopping_test.go internal/run/signals_test.go internal/run/strays_linux_test.go)
      go test -exec qemu-aarch64 ./internal/run -run "^($(echo "$tests" | paste -sd'|'))\$"
    needs: build
  race:
    desc: All tests under the race detector
    cmd: go test -race -p 1 -timeout 30m ./...
    needs: build
  package:
    desc: Build the packages, install them and run a jobfile
    cmd: .ci/package
    needs: build
