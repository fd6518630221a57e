# boldproof run study.yaml --workflow-profile slurm
executor: slurm
jobs: 100 # in the queue at once
retries: 2 # each with twice the memory and three times the time
keep-going: true
latency-wait: 60
# Without `source-cache`, which lies in the home folder, jobs need not write there.
shared-fs-usage: [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]

# boldproof locks the results folder and writes whole files, so a crash needs no clearing up.
nolock: true
ignore-incomplete: true
# Jobs start in the plan's order, which keeps few samples on disk.
scheduler: greedy
show-failed-logs: true
