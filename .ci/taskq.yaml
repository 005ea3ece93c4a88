# The project's checks. .ci/run installs what they need, and runs them from the top of the checkout.
#
# The tests mostly wait and the other checks mostly compute, so one of each kind runs at a time.
# Those that compute run under nice, to leave the tests the time that they need.
concurrency: 2
resources: {TESTING: 1, COMPILING: 1}
defaults:
  env:
    TASKQ_TEST_REQUIRE_REDIS: 1 # The tests then fail rather than fall back to miniredis.
jobs:
  format:
    desc: gofmt has nothing to change
    cmd: "! gofmt -l . 2>&1 | grep ."
  build:
    desc: The type check
    cmd: go build ./...

  test:
    desc: The README's test command
    cmd: go test ./...
    needs: build
    uses: TESTING
  # The other runs of the tests leave out vet, which would analyse every library again for each of them.
  race:
    desc: All tests under the race detector
    env: {CGO_ENABLED: 1}
    cmd: go test -vet=off -race -timeout 30m ./...
    needs: build
    uses: TESTING
  portable:
    desc: The process tests without the assembly
    # That way cannot guard a job's first moments against KILL or Ctrl-Z: see docs/run.md.
    cmd: >-
      go test -vet=off -tags purego ./internal/exec/proc ./internal/run
      -skip 'TestNoGrandchildIsLeft/KILL|TestCtrlZAmidStarts'
    needs: build
    uses: TESTING
  arm64:
    desc: The process and signal tests for arm64, under QEMU
    env: {GOARCH: arm64, TASKQ_TEST_EMULATOR: qemu-aarch64}
    cmd: |
      go vet ./internal/exec/proc
      go test -vet=off -exec qemu-aarch64 ./internal/exec/proc
      cd internal/run
      tests=$(grep -ohP '^func \KTest\w+' stopping_test.go signals_test.go strays_linux_test.go)
      go test -vet=off -exec qemu-aarch64 -run "^($(echo "$tests" | paste -sd'|'))\$"
    needs: build
    uses: TESTING
  install:
    desc: Install each package and run a jobfile
    cmd: .ci/install "$CHECKS_DIR/dist"
    needs: release
    uses: TESTING # The tests must not find the installed taskq or its completions.

  release:
    desc: Build the archives and packages
    # macOS on amd64 has no source file of its own, and would cost one more compilation of everything.
    cmd: nice go run ./internal/dev/release -out "$CHECKS_DIR/dist" linux/amd64 linux/arm64 darwin/arm64
    needs: build
    uses: COMPILING
  lint:
    desc: golangci-lint, which includes go vet, on the tests too
    # Its cache is keyed by content but holds absolute paths, so a shared one reports on the files of other checkouts.
    cmd: |
      export GOLANGCI_LINT_CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/taskq-ci/lint-$(pwd -P | sha256sum | cut -c1-12)"
      lint=${GOLANGCI_LINT:-$(nice .ci/tool github.com/golangci/golangci-lint/v2/cmd/golangci-lint v2.12.2)}
      nice "$lint" run ./...
      nice "$lint" run --build-tags purego ./internal/exec/proc
    needs: build
    uses: COMPILING
  cross:
    desc: go vet for macOS, and a build for FreeBSD of all that runs jobs or keeps a queue file
    cmd: |
      GOOS=darwin GOARCH=arm64 nice go vet ./...
      GOOS=freebsd GOARCH=amd64 nice go build ./internal/run ./internal/queue/worker ./internal/queue/filestore
    needs: build
    uses: COMPILING
