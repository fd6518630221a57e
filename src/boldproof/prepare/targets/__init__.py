"""What is decoded: a run's events, their values and the response to them."""
