# The jobs of format1.log, which every later version must read and resume.
# Neither file may change.
jobs:
  - {name: build, cmd: sleep 0.2, dir: ., shell: sh -e, env: {MODE: fast, LEVEL: 2}}
  - {name: server, cmd: sleep 60, service: true, ready: "true"}
  - {name: flaky, cmd: test $TASKQ_ATTEMPT = 2, retries: 1, backoff: 50ms}
  - {name: test, cmd: sleep 0.1; test -e mended, needs: [build, server]}
  - {name: deploy, cmd: echo deployed, needs: [test]}
  - echo twice
  - echo twice
