"""From a run's volumes to the samples that decoders see."""
