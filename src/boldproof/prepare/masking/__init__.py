"""From volumes to features: the brain, a region in it, smoothing and coarsening."""
