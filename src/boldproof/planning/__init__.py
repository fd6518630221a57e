"""From a study to the steps that answer it. Nothing here computes a result."""
