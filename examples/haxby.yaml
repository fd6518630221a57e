# Faces against houses in one slice of subject 1 of Haxby et al. (2001), Science 293:2425-2430.
# examples/README.md says where the data is published.
output: results/haxby
seed: 0
dataset:
  kind: bids
  path: data/haxby_slice
  derivatives: derivatives/pymvpa # relative to path; found by itself when there is one
  task: objectviewing
preprocess: {high_pass: null, confounds: none} # detrending and per-run z-scores are on by default
target: {column: trial_type, classes: [face, house], lag: 0} # these onsets include the lag
cv: {method: leave-one-run-out}
models:
  - {name: enet, kind: elasticnet}
scenarios:
  - {name: thermal, error: thermal_noise, sweep: {tsnr: [40, 20, 10, 5]}}
draws: 3
inference: {permutations: 200, fdr: 0.05}
