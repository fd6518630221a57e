"""From a study file and its data to a study with no choice left open."""
