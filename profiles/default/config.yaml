# boldproof locks the results folder and writes whole files, so a crash needs no clearing up.
nolock: true
ignore-incomplete: true
# An output's name says all that it was made from.
drop-metadata: true
# Jobs start in the plan's order, which keeps few matrices on disk.
scheduler: greedy
show-failed-logs: true
