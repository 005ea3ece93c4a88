# A small pipeline that needs only sh: taskq run testdata/jobs.yaml -j 4
defaults:
  timeout: 1m
jobs:
  - name: fetch
    cmd: echo fetching modules; sleep 0.5; echo 12 modules
  - name: lint
    cmd: sleep 1; echo no findings
  - name: build
    cmd: echo compiling; sleep 0.8; echo built
    needs: fetch
  - name: test
    cmd: sleep 0.7; echo "$suite passed"
    needs: build
    matrix: {suite: [unit, api, ui]}
  - name: notify
    cmd: echo a second and a half has passed
    delay: 1.5s
