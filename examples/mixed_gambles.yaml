# From choices to a group map of subjective value, in the mixed-gambles study of Tom, Fox, Trepel
# and Poldrack (2007), Science 315:515-518. examples/README.md says where the data is published.
output: results/mixed_gambles
seed: 0
dataset:
  path: data/ds005 # with fMRIPrep's output in data/ds005/derivatives
  task: mixedgamblestask
target:
  behaviour:
    model: prospect
    variable: value # the gamble's subjective value
    options: {utility: linear, intercept: true}
    columns: {choice: respcat} # 1 is accept, 0 is reject and -1 is a missed trial
cv: {method: leave-one-run-out}
scenarios:
  - {error: parameter_error, sweep: {sd: [0.25, 0.5, 1]}}
draws: 2
inference: {permutations: 200}
