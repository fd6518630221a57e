"""All that needs TensorFlow, which is slow to import. Only methods that run a network use it."""
