"""`boldproof check`: a plan in words."""
