# Starts a server, waits until it answers, tests it and tears it all down.
# The server is a shell loop on two named pipes, so that this needs only sh.
jobs:
  scratch:
    cmd: mkdir service-demo && mkfifo service-demo/ask service-demo/answer
    cleanup: rm -r service-demo
  server:
    needs: scratch
    dir: service-demo
    service: true
    cmd: |
      sleep 0.3
      echo listening
      while read -r word < ask; do echo "$word" | tr a-z A-Z > answer; done
    ready: echo ping > ask && grep -q PING answer
    timeout: 10s
  test:
    needs: server
    dir: service-demo
    cmd: echo hello > ask && grep HELLO answer
