"""From the files of a study to samples: finding, masking, cleaning and labelling."""
