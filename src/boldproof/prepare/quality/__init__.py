"""What the report shows of the clean data."""
