"""The elastic net: solvers as array functions, and the tuned fit of many labellings at once."""
