"""What ran, in the words of a paper's methods.

The words are stored with the results, so an edit here never changes what is said of older ones.
The report fills in `$feature` (voxel or feature), `$n` (how many), and the other such names.
"""
