"""Between a study's events and a model of choices: `logs` reads the trials, `codings` tells which
option each logged value stands for, and `fitted` gives the targets that follow from the fit."""
