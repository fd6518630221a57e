# Written by `make schema` from boldproof.config.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  ArraysDataset:
    additionalProperties: false
    description: 'Plain arrays: features, signals, pictures or texts.'
    properties:
      kind:
        const: arrays
        title: Kind
        type: string
      ordered:
        default: true
        description: 'Whether neighbouring rows of a run may share noise, as in a time series. Say `false`
          for

          independent samples, whose labels can then be permuted freely even if the file sorts them.'
        title: Ordered
        type: boolean
      path:
        description: 'An `.npz` with `X` (samples first), `y`, `groups` (the runs) and, optionally, `subjects`.

          Floats in `y` are continuous and anything else is classes, unless `target.kind` is set.

          Queries, `cv.hold_out`, `covariates` and `target.column` can name any further array that has

          one value a sample.'
        format: path
        title: Path
        type:
        - string
        - number
    required:
    - kind
    - path
    title: ArraysDataset
    type: object
  Atlas:
    additionalProperties: false
    description: 'An image with a table of names, or one of nilearn''s: `atlas: aal` is `atlas: {name:
      aal}`.'
    properties:
      image:
        anyOf:
        - format: path
          type:
          - string
          - number
        - type: 'null'
        default: null
        description: One whole number for each parcel, in the images' space, on any grid.
        title: Image
      names:
        anyOf:
        - format: path
          type:
          - string
          - number
        - type: 'null'
        default: null
        description: A table with each parcel's number and name. Without it, parcels go by their numbers.
        title: Names
      name:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: 'In place of `image`, what follows `fetch_atlas_` in the name of a function of

          `nilearn.datasets`, such as `schaefer_2018`. It is downloaded when the study is planned.'
        title: Name
      options:
        additionalProperties: true
        default: {}
        description: 'That function''s arguments, such as `{n_rois: 200}`.'
        title: Options
        type: object
    title: Atlas
    type: object
  Behaviour:
    additionalProperties: false
    description: A model that is fitted to all the subjects' choices, and the variable of it to decode.
    properties:
      model:
        description: '`delta`, `prospect`, `hyperbolic`, or the import path of your own `ChoiceModel`.'
        title: Model
        type:
        - string
        - number
      variable:
        default: value
        description: The latent variable to decode, such as `value` or `prediction_error`.
        title: Variable
        type:
        - string
        - number
      options:
        additionalProperties: true
        default: {}
        description: 'The model''s settings, such as `{utility: linear, intercept: true}`.'
        title: Options
        type: object
      columns:
        additionalProperties:
          anyOf:
          - type: number
          - type:
            - string
            - number
        default: {}
        description: 'The events'' names for the model''s columns, where they differ: `{choice: respcat}`.
          A number

          stands for a column that is the same on every trial.'
        title: Columns
        type: object
      choices:
        anyOf:
        - additionalProperties:
            anyOf:
            - items:
                anyOf:
                - type:
                  - string
                  - number
                - type: number
                - type: boolean
              type: array
            - type:
              - string
              - number
            - type: number
            - type: boolean
          type: object
        - type: 'null'
        default: null
        description: 'How each option is logged, such as `{accept: [1, 2], reject: [3, 4]}`. It is needed
          unless

          the logged values speak for themselves.'
        title: Choices
      missed:
        anyOf:
        - items:
            anyOf:
            - type:
              - string
              - number
            - type: number
            - type: boolean
          type: array
        - type:
          - string
          - number
        - type: number
        - type: boolean
        default: []
        description: The logged values that mean no choice, besides `n/a`.
        title: Missed
      query:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: A pandas query that selects the events to fit. The others are not decoded either.
        title: Query
      reset:
        anyOf:
        - enum:
          - run
          - session
          - never
          type: string
        - type: 'null'
        default: null
        description: When learning starts afresh. A model that learns needs it if a subject has several
          runs.
        title: Reset
      order:
        anyOf:
        - items:
            anyOf:
            - type:
              - string
              - number
            - type: number
            - type: boolean
          type: array
        - type:
          - string
          - number
        - type: number
        - type: boolean
        default: []
        description: 'Parts of the runs'' names in the order of acquisition, such as `[ses-pre, ses-post]`.
          It is

          needed where learning carries on across runs whose numbers do not give their order.'
        title: Order
    required:
    - model
    title: Behaviour
    type: object
  BidsDataset:
    additionalProperties: false
    description: A BIDS folder, raw or with derivatives such as fMRIPrep's.
    properties:
      kind:
        const: bids
        default: bids
        title: Kind
        type: string
      path:
        description: The folder that holds the `sub-*` folders with the events.
        format: path
        title: Path
        type:
        - string
        - number
      derivatives:
        anyOf:
        - format: path
          type:
          - string
          - number
        - type: 'null'
        default: null
        description: 'The folder of preprocessed images, masks and confounds, absolute or relative to
          `path`.

          It is found by itself when there is one; `none` uses the raw images alone.'
        title: Derivatives
      task:
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
        default: []
        description: The task, or several to pool. Needed when more than one has events.
        title: Task
      subject:
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
        default: []
        description: The subjects to use; all by default.
        title: Subject
      session:
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
        default: []
        description: The sessions to use; all by default. A subject's sessions are pooled.
        title: Session
      run:
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
        default: []
        description: The run numbers to use; all by default.
        title: Run
      acquisition:
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
        default: []
        description: The `acq` labels to use; all by default.
        title: Acquisition
      space:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The space of the images; `native` for those that name none. Needed when there are
          several.
        title: Space
      cohort:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The `cohort` label of a template with several age groups. Needed when there are several.
        title: Cohort
      resolution:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The `res` label of the images. Needed when there are several.
        title: Resolution
      echo:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The echo to use. Needed when a run has several and no combined image.
        title: Echo
      reconstruction:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The `rec` label of the images. Needed when there are several.
        title: Reconstruction
      description:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The `desc` label of the images; `preproc` where there is one.
        title: Description
      exclude:
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
        default: []
        description: Runs to leave out, each by parts of its name, such as `sub-03` or `sub-05_run-2`.
        title: Exclude
      tr:
        anyOf:
        - exclusiveMinimum: 0
          maximum: 30.0
          type: number
        - type: 'null'
        default: null
        description: The repetition time in seconds, overruling sidecars and headers.
        title: Tr
      checked:
        anyOf:
        - items:
            enum:
            - alignment
            - timing
            - length
            type: string
          type: array
        - enum:
          - alignment
          - timing
          - length
          type: string
        default: []
        description: 'What you have checked yourself, so that signs against it do not stop the study:
          the

          `alignment` of runs and regions, the `timing` of events, the `length` of preprocessed runs.'
        title: Checked
    required:
    - path
    title: BidsDataset
    type: object
  Columns:
    additionalProperties: false
    description: What the columns of a table of maps mean, where their names do not say.
    properties:
      image:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The column that names each row's map.
        title: Image
      subject:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The column that says whose map it is.
        title: Subject
      run:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The column that says which of a subject's maps are held out together.
        title: Run
      ignore:
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
        default: []
        description: Columns that are neither subjects nor runs, whatever their names or values suggest.
        title: Ignore
    title: Columns
    type: object
  Compared:
    additionalProperties: false
    description: 'One side of a comparison: the score of a model in an analysis, ROI and lag.'
    properties:
      analysis:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The first analysis by default.
        title: Analysis
      model:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The analysis's first model by default. `control` is the control decoder.
        title: Model
      roi:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: An ROI or a parcel. It must be given if the analysis has several.
        title: Roi
      lag:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: One of `lags`. It must be given if the analysis has several.
        title: Lag
    title: Compared
    type: object
  CrossValidation:
    additionalProperties: false
    description: Which samples are held out together. Runs and subjects are never split at random.
    properties:
      train:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: 'For cross-decoding, a pandas query that selects the samples to train on, such as

          `task == ''seen''`. It sees the events'' columns, the run''s entities and `participants.tsv`,
          a

          table''s columns, or an `.npz` file''s one-dimensional arrays. By default, all that `test` does

          not select.'
        title: Train
      test:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The same for the samples to test on. By default, all that `train` does not select.
        title: Test
      hold_out:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: 'A column or entity whose values are held out whole, such as `session`, `site` or

          `stimulus`. `N-fold` then divides those values.'
        title: Hold Out
      method:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: '`leave-one-run-out`, `N-fold`, or `N-lnso` to leave N subjects out. By default one
          run or

          subject is left out where there are 2 to 16, or up to 60 subjects with few samples each.

          Otherwise there are 5 folds.'
        title: Method
      repeats:
        anyOf:
        - maximum: 100
          minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: 'Repetitions of the whole cross-validation, each with different folds. By default
          1 or, across

          subjects, as many as give 1,200 held-out predictions in at most 60 folds.'
        title: Repeats
      subjects:
        anyOf:
        - enum:
          - within
          - across
          type: string
        - type: 'null'
        default: null
        description: 'One decoder `within` each subject, or one `across` them all. The default is `across`
          for

          `N-lnso` and where a subject has one value of the target, or one sample a class, and `within`

          otherwise.'
        title: Subjects
    title: CrossValidation
    type: object
  ImagesDataset:
    additionalProperties: false
    description: One brain map per subject or trial, with a table of targets.
    properties:
      kind:
        const: images
        title: Kind
        type: string
      ordered:
        default: true
        description: 'Whether neighbouring rows of a run may share noise, as in a time series. Say `false`
          for

          independent samples, whose labels can then be permuted freely even if the file sorts them.'
        title: Ordered
        type: boolean
      path:
        description: The folder of the maps, NIfTI, Analyze or AFNI.
        format: path
        title: Path
        type:
        - string
        - number
      table:
        description: 'One row per map, relative to `path`. Its `image` column names the files, or their
          volumes as

          in `betas.nii,3`. `subject` and `run` (or `session`) columns say which maps belong together,
          or

          else `sub-` and `run-` in the files'' names do. With none of these, each map is a subject.'
        format: path
        title: Table
        type:
        - string
        - number
      columns:
        $ref: '#/$defs/Columns'
        default:
          image: null
          subject: null
          run: null
          ignore: []
        description: 'The table''s columns, such as `{run: scan, ignore: [batch]}`.'
      images:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: 'For a table with no `image` column: a 4-D file, or a pattern such as `con_*.nii`.
          The files

          in natural order (2 before 10), and then their volumes, are the table''s rows.'
        title: Images
      mask:
        anyOf:
        - format: path
          type:
          - string
          - number
        - type: 'null'
        default: null
        description: A mask in the maps' space, relative to `path`. Voxels that any map lacks are left
          out.
        title: Mask
      space:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The maps' space, such as `MNI152NLin2009cAsym`.
        title: Space
    required:
    - kind
    - path
    - table
    title: ImagesDataset
    type: object
  Inference:
    additionalProperties: false
    description: The permutation test and the regions' error rate.
    properties:
      permutations:
        default: 1000
        description: Permutations of the clean data's labels, each of which repeats the whole cross-validation.
        maximum: 100000
        minimum: 0
        title: Permutations
        type: integer
      null_maps:
        default: 200
        description: 'Relabellings that make the null maps, against which regions are found. Only a

          searchlight refits for them. Its p-values, and a corrupted condition''s, rest on at most this

          many.'
        maximum: 2000
        minimum: 1
        title: Null Maps
        type: integer
      fdr:
        default: 0.05
        description: The false discovery rate of the regions.
        exclusiveMinimum: 0
        maximum: 0.5
        title: Fdr
        type: number
    title: Inference
    type: object
  ListedDataset:
    additionalProperties: false
    description: A plain list of runs, for studies that are not in BIDS.
    properties:
      kind:
        const: runs
        default: runs
        title: Kind
        type: string
      runs:
        description: The runs, each subject's in the order they were acquired.
        items:
          $ref: '#/$defs/ListedRun'
        minItems: 1
        title: Runs
        type: array
      path:
        default: .
        description: The folder at which the runs' relative paths start.
        format: path
        title: Path
        type:
        - string
        - number
      tr:
        anyOf:
        - exclusiveMinimum: 0
          maximum: 30.0
          type: number
        - type: 'null'
        default: null
        description: The repetition time in seconds; by default from a `.json` beside the image, or its
          header.
        title: Tr
      start_time:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: 'The time of the first volume on the events'' clock, such as the reference time of

          slice-timing correction; by default `StartTime` from a `.json` beside the image, or 0.'
        title: Start Time
      space:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The name of the images' space, such as `MNI152NLin2009cAsym`.
        title: Space
      exclude:
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
        default: []
        description: Runs to leave out, by the names that `check` gives them, such as `sub-01_run-02`.
        title: Exclude
      checked:
        anyOf:
        - items:
            enum:
            - alignment
            - timing
            - length
            type: string
          type: array
        - enum:
          - alignment
          - timing
          - length
          type: string
        default: []
        description: 'What you have checked yourself, so that signs against it do not stop the study:
          the

          `alignment` of runs and regions, or the `timing` of events.'
        title: Checked
    required:
    - runs
    title: ListedDataset
    type: object
  ListedRun:
    additionalProperties: false
    description: One 4-D image and its tables.
    properties:
      image:
        description: 'A 4-D image: NIfTI, Analyze or AFNI''s `.HEAD`.'
        format: path
        title: Image
        type:
        - string
        - number
      events:
        anyOf:
        - format: path
          type:
          - string
          - number
        - additionalProperties:
            format: path
            type:
            - string
            - number
          minProperties: 1
          type: object
        - type: 'null'
        default: null
        description: 'A table with `onset` and `duration` in seconds, and the column to decode. Or one
          file a

          condition, such as `{face: face.txt, house: house.txt}`, with FSL''s three columns: onset,

          duration and weight. Only `boldproof apply` can do without it.'
        title: Events
      subject:
        default: '01'
        description: Letters and digits that name the subject.
        title: Subject
        type:
        - string
        - number
      confounds:
        anyOf:
        - format: path
          type:
          - string
          - number
        - type: 'null'
        default: null
        description: 'A table with one row a volume, or the motion parameters of SPM (`rp_*.txt`), FSL
          (`*.par`)

          or AFNI (`*.1D`).'
        title: Confounds
      mask:
        anyOf:
        - format: path
          type:
          - string
          - number
        - type: 'null'
        default: null
        description: A brain mask.
        title: Mask
    required:
    - image
    title: ListedRun
    type: object
  Mask:
    additionalProperties: false
    description: 'The voxels to decode. `mask: FILE` is short for `mask: {region: FILE}`.'
    properties:
      brain:
        default: auto
        description: '`supplied` intersects the runs'' brain masks, `computed` keeps the bright voxels
          and `all`

          every voxel that varies. `auto` is `supplied` if there are masks, else `computed`.'
        enum:
        - auto
        - supplied
        - computed
        - all
        title: Brain
        type: string
      min_coverage:
        default: 0.8
        description: 'The least share of the brain, and of the region, that each run must cover. What
          one run

          lacks is lost to all that are decoded with it.'
        maximum: 1
        minimum: 0
        title: Min Coverage
        type: number
      region:
        anyOf:
        - format: path
          type:
          - string
          - number
        - type: 'null'
        default: null
        description: 'A mask, atlas or probability map in the images'' space, on any grid. Only the brain
          inside it

          is decoded. `{subject}` in the path stands for each subject''s label.'
        title: Region
      labels:
        anyOf:
        - items:
            type: integer
          type: array
        - type: integer
        default: []
        description: The values to keep where `region` is an atlas; all but zero by default.
        title: Labels
      threshold:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: The least value to keep where `region` is a probability or statistic map.
        title: Threshold
    title: Mask
    type: object
  ModelSettings:
    additionalProperties: true
    description: A decoder. Every key not listed here is an option of its estimator.
    properties:
      name:
        description: Its name in tables and file names. By default, its kind.
        minLength: 1
        title: Name
        type:
        - string
        - number
      kind:
        default: elasticnet
        description: '`elasticnet`, `mlp`, `cnn`, or the import path of a scikit-learn estimator.'
        title: Kind
        type:
        - string
        - number
      permutations:
        anyOf:
        - maximum: 100000
          minimum: 0
          type: integer
        - type: 'null'
        default: null
        description: 'Replaces `inference.permutations`. Where each one costs a whole refit, the default
          is the

          fewest that can reach p = 0.05 or, in a searchlight, half of `inference.fdr`.'
        title: Permutations
      permute:
        anyOf:
        - enum:
          - clean
          - all
          type: string
        - type: 'null'
        default: null
        description: 'The conditions that get a p-value: by default `all`, or `clean` where each

          permutation costs a whole refit.'
        title: Permute
      save:
        default: false
        description: 'Of a linear model, keep a decoder trained on all the clean data, for `boldproof
          apply`, and

          each fold''s weights. Of a network, keep each fold''s as a `.keras` file.'
        title: Save
        type: boolean
      optional:
        default: false
        description: Run without this model, and say so, if what it needs is not installed.
        title: Optional
        type: boolean
    title: ModelSettings
    type: object
  Preprocess:
    additionalProperties: false
    description: Trend, slow drift and confounds are removed from each run by one regression.
    properties:
      mask:
        default:
          brain: auto
          min_coverage: 0.8
          region: null
          labels: []
          threshold: null
        description: The voxels to decode.
        anyOf:
        - $ref: '#/$defs/Mask'
        - type: string
      smoothing:
        anyOf:
        - maximum: 50
          minimum: 0
          type: number
        - type: 'null'
        default: null
        description: 'The full width at half maximum of a Gaussian kernel, in mm. Of these settings, it
          alone

          applies to an `images` dataset too, whose maps are smoothed within their mask.'
        title: Smoothing
      voxel_size:
        anyOf:
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: null
        description: Average onto a coarser grid with voxels of this size, in mm.
        title: Voxel Size
      detrend:
        default: true
        description: Remove each voxel's linear trend.
        title: Detrend
        type: boolean
      high_pass:
        anyOf:
        - minimum: 0
          type: number
        - type: 'null'
        default: 0.0078125
        description: Remove drift slower than this, in Hz, with a cosine basis; `null` for no filter.
        title: High Pass
      confounds:
        anyOf:
        - enum:
          - auto
          - none
          - motion
          - basic
          - simple
          - scrubbing
          - compcor
          - ica_aroma
          type: string
        - items:
            type:
            - string
            - number
          type: array
        default: auto
        description: 'A list of columns, with wildcards such as `rot_*`, or a preset: `motion` (six parameters),

          `basic` (those, white matter and CSF), `none`, or nilearn''s `simple`, `scrubbing`, `compcor`
          and

          `ica_aroma`. `auto` is `basic`, or `motion` if the tables allow no more, or `none` for images

          that have no tables and are not fMRIPrep''s.'
        title: Confounds
      scrub:
        anyOf:
        - $ref: '#/$defs/Scrub'
        - type: 'null'
        default: null
        description: Leave out volumes with much motion. Off by default, except with the `scrubbing` preset.
      dummy_volumes:
        default: 0
        description: 'Leave out this many first volumes, besides those that fMRIPrep marks as not steady.

          Onsets still count from the first volume in the file.'
        minimum: 0
        title: Dummy Volumes
        type: integer
      standardize:
        default: true
        description: Z-score each voxel within each run.
        title: Standardize
        type: boolean
    title: Preprocess
    type: object
  Region:
    additionalProperties: false
    description: 'An ROI: the voxels of `preprocess.mask` inside it. `FILE` is short for `{region: FILE}`.'
    properties:
      region:
        description: 'A mask, atlas or probability map in the images'' space, on any grid. `{subject}`
          in the path

          stands for each subject''s label.'
        format: path
        title: Region
        type:
        - string
        - number
      labels:
        anyOf:
        - items:
            type: integer
          type: array
        - type: integer
        default: []
        description: The values to keep where `region` is an atlas; all but zero by default.
        title: Labels
      threshold:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: The least value to keep where `region` is a probability or statistic map.
        title: Threshold
    required:
    - region
    title: Region
    type: object
  Scenario:
    additionalProperties: false
    description: One kind of error, at rising severity.
    properties:
      name:
        description: 'What tables and file names call it: letters, digits, `-` and `_`. By default, its
          error.'
        title: Name
        type:
        - string
        - number
      error:
        anyOf:
        - type:
          - string
          - number
        - additionalProperties: true
          type: object
        - items:
            anyOf:
            - type:
              - string
              - number
            - additionalProperties: true
              type: object
          type: array
        - type: 'null'
        default: null
        description: 'An error''s name, or the import path of your own `Filter`. A list is applied in
          order, and

          each entry may fix its own parameters: `[{head_motion: {fd: 0.2}}, thermal_noise]`.'
        title: Error
      tree:
        anyOf:
        - additionalProperties: true
          type: object
        - type: 'null'
        default: null
        description: 'In place of `error`, for an `arrays` dataset: a tree such as

          `{series: {array: [gaussian_noise]}}`. A `tuple_series` at the root describes (X, y).'
        title: Tree
      parameters:
        additionalProperties: true
        default: {}
        description: Values that stay the same at every level.
        title: Parameters
        type: object
      sweep:
        anyOf:
        - additionalProperties:
            items:
              type: number
            type: array
          type: object
        - type: 'null'
        default: null
        description: One parameter and its levels. By default, the sweep of the first error that has one
          left.
        title: Sweep
      applies_to:
        default: both
        description: Whether the error reaches each fold's `train` samples, its `test` samples or `both`.
        enum:
        - train
        - test
        - both
        title: Applies To
        type: string
    title: Scenario
    type: object
  Scrub:
    additionalProperties: false
    description: Which volumes to leave out for motion. The other volumes keep their times and labels.
    properties:
      fd:
        anyOf:
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: 0.5
        description: The greatest framewise displacement to keep, in mm.
        title: Fd
      std_dvars:
        anyOf:
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: null
        description: The greatest standardised DVARS to keep.
        title: Std Dvars
      min_segment:
        default: 0
        description: Stretches of fewer volumes than this between scrubbed ones are left out too.
        minimum: 0
        title: Min Segment
        type: integer
    title: Scrub
    type: object
  SimulatedDataset:
    additionalProperties: false
    description: Faces and houses, written in fMRIPrep's layout. The demo is one.
    properties:
      kind:
        const: simulated
        default: simulated
        title: Kind
        type: string
      subjects:
        default: 1
        description: How many subjects were scanned. They share the planted regions.
        maximum: 500
        minimum: 1
        title: Subjects
        type: integer
      runs:
        default: 8
        description: Runs per subject.
        maximum: 100
        minimum: 1
        title: Runs
        type: integer
      volumes:
        default: 120
        description: Volumes per run.
        maximum: 5000
        minimum: 20
        title: Volumes
        type: integer
      shape:
        default:
        - 26
        - 32
        - 24
        description: Voxels along x, y and z. The field of view is fixed, so more voxels are smaller ones.
        maxItems: 3
        minItems: 3
        prefixItems:
        - maximum: 128
          minimum: 8
          type: integer
        - maximum: 128
          minimum: 8
          type: integer
        - maximum: 128
          minimum: 8
          type: integer
        title: Shape
        type: array
      tr:
        default: 2.0
        description: Seconds per volume.
        maximum: 6
        minimum: 0.1
        title: Tr
        type: number
      design:
        default: block
        description: Blocks in random order, brief trials in random order, or blocks that always alternate.
        enum:
        - block
        - event
        - fixed
        title: Design
        type: string
      effect_of:
        default: trial_type
        description: 'The events column that the regions follow: face against house, or a continuous value.'
        enum:
        - trial_type
        - value
        title: Effect Of
        type: string
      effect:
        default: 1.2
        description: Percent signal change between the classes, or over two SDs of the value. 0 is no
          effect.
        maximum: 20
        minimum: 0
        title: Effect
        type: number
      fine_effect:
        default: 0.0
        description: 'The same in a fifth, fine-grained region, where each voxel has its own sign in each
          subject.

          0 leaves that region out.'
        maximum: 20
        minimum: 0
        title: Fine Effect
        type: number
      variability:
        default: 0.2
        description: The SD of the response from trial to trial, as a share of the effect.
        minimum: 0
        title: Variability
        type: number
      tsnr:
        default: 80.0
        description: A voxel's mean over the SD of its noise, drift aside.
        minimum: 5
        title: Tsnr
        type: number
      smoothness:
        default: 1.5
        description: The FWHM of the noise, in voxels.
        maximum: 10
        minimum: 0
        title: Smoothness
        type: number
      autocorrelation:
        default: 0.4
        description: The correlation of the noise from one volume to the next.
        exclusiveMaximum: 1
        minimum: 0
        title: Autocorrelation
        type: number
      shared_noise:
        default: 0.1
        description: The share of the noise's variance that a global signal and four networks carry.
        maximum: 1
        minimum: 0
        title: Shared Noise
        type: number
      drift:
        default: 1.0
        description: The typical slow change over a run, in percent of the signal.
        maximum: 20
        minimum: 0
        title: Drift
        type: number
    title: SimulatedDataset
    type: object
  Sphere:
    additionalProperties: false
    description: 'A searchlight''s spheres. `6` is short for `{radius: 6}`.'
    properties:
      radius:
        description: 'In millimetres, or in voxels for arrays. A sphere holds the voxels of the mask whose
          centres

          lie at most this far from its own.'
        exclusiveMinimum: 0
        title: Radius
        type: number
      penalty:
        default: 1.0
        description: 'The default model is here a ridge on standardised voxels, whose penalty is this
          times the

          number of training samples. Other models keep their own options.'
        maximum: 1000000.0
        minimum: 0.001
        title: Penalty
        type: number
    required:
    - radius
    title: Sphere
    type: object
  Target:
    additionalProperties: false
    description: 'Classes or a continuous value: a column of the events, a function of them, or a variable
      of

      a model of the choices in them.'
    properties:
      column:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: The column to decode; `trial_type` by default. Rows with `n/a` in it are not decoded.
        title: Column
      function:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: 'In place of `column`, the import path of a function that takes one run''s events,
          as a

          DataFrame in order of onset, and returns one value a row.'
        title: Function
      behaviour:
        anyOf:
        - $ref: '#/$defs/Behaviour'
        - type: 'null'
        default: null
        description: In place of `column`, a model to fit to the choices, and its latent variable to decode.
      classes:
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - additionalProperties:
            items:
              type:
              - string
              - number
            type: array
          type: object
        - type: 'null'
        default: null
        description: 'The values to tell apart; all of them by default. Of two, the first is positive
          in maps

          and metrics. Unlisted ones are sorted, except that 1, true or yes comes first. A mapping

          merges conditions into classes: `{animate: [face, cat], inanimate: [chair, shoe]}`.'
        title: Classes
      kind:
        anyOf:
        - enum:
          - classes
          - continuous
          type: string
        - type: 'null'
        default: null
        description: 'By default, classes if they are listed, or the values are text or just two numbers;
          else

          continuous. It must be given where the values are a few whole numbers.'
        title: Kind
      query:
        anyOf:
        - type:
          - string
          - number
        - type: 'null'
        default: null
        description: 'A pandas query that selects the events to decode, such as `response_time > 0.2`.
          It also

          sees the entities of the run''s name, so `task == ''seen''` gives an analysis one task''s runs.'
        title: Query
      samples:
        anyOf:
        - enum:
          - volume
          - block
          - trial
          type: string
        - type: 'null'
        default: null
        description: 'One sample per `volume` (the default), the mean of each `block`''s volumes, or an
          estimate of

          each `trial`''s response.'
        title: Samples
      estimator:
        anyOf:
        - enum:
          - lss
          - lsa
          type: string
        - type: 'null'
        default: null
        description: 'How trials are estimated: least squares separate (the default) or least squares
          all.'
        title: Estimator
      lag:
        anyOf:
        - maximum: 30
          minimum: -30
          type: number
        - type: 'null'
        default: null
        description: 'Seconds from an event to the volumes that take its label; 5 by default. Trial estimates
          and

          continuous targets per volume use `hrf` instead.'
        title: Lag
      hrf:
        anyOf:
        - enum:
          - spm
          - glover
          type: string
        - type: 'null'
        default: null
        description: The haemodynamic response for trial estimates and continuous targets; `spm` by default.
        title: Hrf
      onset_shift:
        default: 0.0
        description: Seconds added to every onset, for events whose clock did not start with the first
          volume.
        title: Onset Shift
        type: number
      centre:
        default: true
        description: 'Centre a continuous value in each run, and remove the response that all trials share
          from

          target and data. Without this, any voxel that responds to the task predicts the target.'
        title: Centre
        type: boolean
    title: Target
    type: object
  Variation:
    additionalProperties: true
    description: 'A named variation of the study. It takes every key but `dataset`, `output`, `seed`,

      `analyses` and `comparisons`. Mappings merge with the study''s; lists, `rois`, `atlas` and

      `target.classes` replace them; `null` restores a default.'
    properties:
      name:
        description: Its name in tables and file names.
        minLength: 1
        title: Name
        type:
        - string
        - number
    required:
    - name
    title: Variation
    type: object
additionalProperties: false
description: Everything that decides a study's results. Relative paths start at the working directory.
properties:
  dataset:
    anyOf:
    - $ref: '#/$defs/BidsDataset'
    - $ref: '#/$defs/ArraysDataset'
    - $ref: '#/$defs/ImagesDataset'
    - $ref: '#/$defs/ListedDataset'
    - $ref: '#/$defs/SimulatedDataset'
    description: Where the data is.
  target:
    $ref: '#/$defs/Target'
    default:
      column: null
      function: null
      behaviour: null
      classes: null
      kind: null
      query: null
      samples: null
      estimator: null
      lag: null
      hrf: null
      onset_shift: 0.0
      centre: true
    description: What is decoded. An `arrays` dataset needs none.
  output:
    default: results/study
    description: The folder of the results.
    format: path
    title: Output
    type:
    - string
    - number
  seed:
    default: 0
    description: It fixes all random numbers, so that a study gives the same results again.
    minimum: 0
    title: Seed
    type: integer
  preprocess:
    $ref: '#/$defs/Preprocess'
    default:
      mask:
        brain: auto
        labels: []
        min_coverage: 0.8
        region: null
        threshold: null
      smoothing: null
      voxel_size: null
      detrend: true
      high_pass: 0.0078125
      confounds: auto
      scrub: null
      dummy_volumes: 0
      standardize: true
    description: How runs are masked and cleaned, after errors have been injected.
  cv:
    $ref: '#/$defs/CrossValidation'
    default:
      train: null
      test: null
      hold_out: null
      method: null
      repeats: null
      subjects: null
    description: The cross-validation.
  covariates:
    anyOf:
    - items:
        type:
        - string
        - number
      type: array
    - type:
      - string
      - number
    default: []
    description: 'What must not explain the result, such as `[age, site]`: columns of the table of maps,
      of the

      events or of `participants.tsv`, an `.npz` file''s further arrays, or a run''s `mean_fd`.'
    title: Covariates
  models:
    default:
    - name: enet
      kind: elasticnet
      permutations: null
      permute: null
      save: false
      optional: false
    description: The models to compare on the same folds. By default there is one, named `enet`.
    items:
      anyOf:
      - $ref: '#/$defs/ModelSettings'
      - type: string
    minItems: 1
    title: Models
    type: array
  metrics:
    anyOf:
    - items:
        type:
        - string
        - number
      minItems: 1
      type: array
    - type: 'null'
    default: null
    description: 'Built-in metrics, scikit-learn scorers or import paths; the first is the main one. By

      default `balanced_accuracy`, `accuracy` and `auc`, or `r`, `r2` and `mse`.'
    title: Metrics
  scenarios:
    anyOf:
    - items:
        anyOf:
        - $ref: '#/$defs/Scenario'
        - type:
          - string
          - number
      type: array
    - const: standard
      type: string
    - type: 'null'
    default: null
    description: 'The errors to inject: a list, `standard` for a ready battery, or `[]` for none. By default

      fMRI runs get thermal noise, and other datasets none.'
    title: Scenarios
  draws:
    default: 3
    description: How many times each level of an error is tried, each with new random numbers.
    maximum: 100
    minimum: 1
    title: Draws
    type: integer
  inference:
    $ref: '#/$defs/Inference'
    default:
      permutations: 1000
      null_maps: 200
      fdr: 0.05
    description: How scores and maps are tested.
  folds_per_job:
    anyOf:
    - minimum: 1
      type: integer
    - type: 'null'
    default: null
    description: Folds fitted by one job, chosen from the data's size by default. It changes no result.
    title: Folds Per Job
  atlas:
    anyOf:
    - $ref: '#/$defs/Atlas'
    - type: 'null'
    default: null
    description: 'Gives each region the name of the place at its peak, and `rois: atlas` its parcels.'
  analyses:
    default: []
    description: 'Named variations of the study. If any are listed, only they are run, and the first gives
      the

      report''s answers.'
    items:
      $ref: '#/$defs/Variation'
    title: Analyses
    type: array
  comparisons:
    default: []
    description: 'Pairs of scores to test against each other, such as `[{roi: ffa}, {roi: ppa}]`. Each
      model

      is compared with the first model and with the control decoder in any case.'
    items:
      maxItems: 2
      minItems: 2
      prefixItems:
      - $ref: '#/$defs/Compared'
      - $ref: '#/$defs/Compared'
      type: array
    title: Comparisons
    type: array
  predictions:
    anyOf:
    - type: boolean
    - type: 'null'
    default: null
    description: 'Whether `predictions.tsv` lists the held-out samples. By default it does, except for
      lags,

      parcels and searchlights.'
    title: Predictions
  lags:
    anyOf:
    - items:
        maximum: 30
        minimum: -30
        type: number
      type: array
    - maximum: 30
      minimum: -30
      type: number
    description: 'Decode at each of these values of `target.lag`, in seconds. The lags share their folds
      and

      relabellings, and have no maps.'
    maxItems: 100
    minItems: 1
    title: Lags
  rois:
    anyOf:
    - additionalProperties:
        $ref: '#/$defs/Region'
      minProperties: 1
      type: object
    - const: atlas
      type: string
    description: 'Decode in each of these regions, by name, or in each parcel of the `atlas`. They share
      their

      folds, relabellings and injected errors. Parcels have no maps of their own.'
    title: Rois
  searchlight:
    $ref: '#/$defs/Sphere'
    description: 'Decode in the sphere around every voxel, and map the first metric. The map is tested
      against

      those of `inference.null_maps` permutations.'
required:
- dataset
title: Study
type: object
