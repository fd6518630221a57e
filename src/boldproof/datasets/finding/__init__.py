"""Which files make up each run, in a BIDS folder or in a study's own list."""
