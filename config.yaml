# The demo: a simulated study whose true regions are known.
# For your own study, start from `boldproof init FOLDER`. It inherits nothing from this file.

output: results/demo
seed: 0 # all random numbers derive from it

dataset:
  kind: simulated # written in fMRIPrep's layout, then read like any other study
  effect: 1.2 # percent signal change in four smooth regions
  fine_effect: 0.4 # and in a fifth, where each voxel prefers a class of its own

target:
  column: trial_type
  classes: [face, house] # in the maps, positive means the first

cv:
  method: leave-one-run-out

models:
  - {name: enet, kind: elasticnet}

scenarios:
  - name: thermal
    error: thermal_noise
    sweep: {tsnr: [40, 20, 10, 5]} # noise is added until the temporal SNR is this low
draws: 3 # random realisations of each error

inference:
  permutations: 200 # relabellings, each of which repeats the whole cross-validation
  fdr: 0.05 # false discovery rate of the regions

analyses: # each is the study above, with the keys that it lists laid over it
  - name: main # the first gives the report's answers; its pattern shows the four smooth regions
  - name: searchlight # it finds the fine-grained region too
    searchlight: {radius: 6} # mm
    models: [{name: ridge}]
    scenarios: []
  - name: network # a neural network beside the linear model, on the clean data
    scenarios: []
    models:
      - name: mlp
        kind: mlp
        optional: true # left out, with a note, if TensorFlow is not installed
        hidden_layer_sizes: [16] # small and briefly trained, to keep the demo quick
        max_epochs: 5
        jit_compile: false
      - {name: enet, kind: elasticnet}
