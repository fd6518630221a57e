# boldproof locks the results folder and writes whole files, so a crash needs no clearing up.
nolock: true
ignore-incomplete: true
# Jobs start in the plan's order, which keeps few samples on disk.
scheduler: greedy
show-failed-logs: true
