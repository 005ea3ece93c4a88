version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      # The layers, from the top. Each rule names one, and the folders below it, which must not import it.
      rules:
        cli:
          deny: [{pkg: github.com/taskq/taskq/internal/cli, desc: &up imports point down the layers}]
          files:
            - ${base-path}/internal/{run,queue,input,display,record,exec,job,files,text}/**
            - ${base-path}/{jobfile,runner,timer}/**
            - "!$test"
        run:
          deny: [{pkg: github.com/taskq/taskq/internal/run, desc: *up}]
          files:
            - ${base-path}/internal/{queue,input,display,record,exec,job,files,text}/**
            - ${base-path}/{jobfile,runner,timer}/**
            - "!$test"
        queue:
          deny: [{pkg: github.com/taskq/taskq/internal/queue, desc: *up}]
          files:
            - ${base-path}/internal/{input,display,record,exec,job,files,text}/**
            - ${base-path}/{jobfile,runner,timer}/**
            - "!$test"
        input:
          deny: [{pkg: github.com/taskq/taskq/internal/input, desc: *up}]
          files:
            - ${base-path}/internal/{display,record,exec,job,files,text}/**
            - ${base-path}/{jobfile,runner,timer}/**
            - "!$test"
        display:
          deny: [{pkg: github.com/taskq/taskq/internal/display, desc: *up}]
          files:
            - ${base-path}/internal/{record,exec,job,files,text}/**
            - ${base-path}/{jobfile,runner,timer}/**
            - "!$test"
        record:
          deny: [{pkg: github.com/taskq/taskq/internal/record, desc: *up}]
          files:
            - ${base-path}/internal/{exec,job,files,text}/**
            - ${base-path}/{jobfile,runner,timer}/**
            - "!$test"
        jobfile:
          deny: [{pkg: github.com/taskq/taskq/jobfile, desc: *up}]
          files:
            - ${base-path}/internal/{exec,job,files,text}/**
            - ${base-path}/{runner,timer}/**
            - "!$test"
        exec:
          deny: [{pkg: github.com/taskq/taskq/internal/exec, desc: *up}]
          files:
            - ${base-path}/internal/{job,files,text}/**
            - ${base-path}/{runner,timer}/**
            - "!$test"
        runner:
          deny: [{pkg: github.com/taskq/taskq/runner, desc: *up}]
          files:
            - ${base-path}/internal/{job,files,text}/**
            - ${base-path}/timer/**
            - "!$test"
        job:
          deny: [{pkg: github.com/taskq/taskq/internal/job, desc: *up}]
          files:
            - ${base-path}/internal/{files,text}/**
            - ${base-path}/timer/**
            - "!$test"
        files:
          deny: [{pkg: github.com/taskq/taskq/internal/files, desc: *up}]
          files:
            - ${base-path}/internal/text/**
            - ${base-path}/timer/**
            - "!$test"
        text:
          deny: [{pkg: github.com/taskq/taskq/internal/text, desc: *up}]
          files:
            - ${base-path}/timer/**
            - "!$test"
        dev:
          deny: [{pkg: github.com/taskq/taskq/internal/dev, desc: it is for tests and tools only}]
          files: [$all, "!${base-path}/internal/dev/**", "!$test"]
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-serial-runners: true
formatters:
  enable: [gofmt]
