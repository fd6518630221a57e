"""What the results are worth. In the order in which a study meets them:

design          what is predicted in each run, and which trials were randomised together
folds           what is held out
permutations    the null that suits the design, and its relabelled targets
scoring         scores with their chance level, p-value and interval
segmentation    a map's regions, at a stated error rate
robustness      the severity at which a score or a map gives way
"""
