# Six delays on one timer. Each counts from the start of the run.
jobs:
  - {name: a, delay: 1s, cmd: echo after 1 s}
  - {name: b, delay: 1s, cmd: echo after 1 s}
  - {name: c, delay: 3s, cmd: echo after 3 s}
  - {name: d, delay: 5s, cmd: echo after 5 s}
  - {name: e, delay: 7s, cmd: echo after 7 s}
  - {name: f, delay: 9s, cmd: echo after 9 s}
