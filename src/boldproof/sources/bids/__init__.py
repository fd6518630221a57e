"""The folders and names of BIDS datasets and their derivatives."""
