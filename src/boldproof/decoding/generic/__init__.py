"""Any scikit-learn estimator as a decoder, kept to the rules that the built-in ones follow."""
