# Two at a time, and the next starts as each one exits: they end at 1, 2, 3, 4 and 5 s.
concurrency: 2
jobs:
  first: sleep 1
  second: sleep 2
  third: sleep 2
  fourth: sleep 2
  fifth: sleep 2
