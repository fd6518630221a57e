# Several contrasts, two ROIs and a time course in subject 1 of Haxby et al. (2001), at 25 mm.
# examples/README.md says where the data is published.
output: results/haxby_analyses
dataset: {path: data/haxby_25mm}
preprocess: {high_pass: null, confounds: none}
target: {classes: [face, house], lag: 0} # these onsets include the lag
models: [{name: ridge, adapt: false}]
scenarios: []
inference: {permutations: 200}
analyses:
  - name: faces # the study as it stands above
  - name: tools
    target: {classes: [scissors, bottle]}
  - name: animacy
    target: {classes: {animate: [face, cat], inanimate: [chair, shoe]}}
  - name: tissue
    rois:
      gray: data/haxby_25mm/derivatives/pymvpa/sub-01/func/sub-01_task-objectviewing_desc-gray_mask.nii.gz
      white: data/haxby_25mm/derivatives/pymvpa/sub-01/func/sub-01_task-objectviewing_desc-white_mask.nii.gz
    scenarios: [{name: thermal, error: thermal_noise, sweep: {tsnr: [40, 20, 10, 5]}}]
    draws: 2
  - name: timecourse
    lags: [-20, -10, 0, 10, 20]
