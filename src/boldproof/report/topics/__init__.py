"""What the report says of one feature of a study, for its verdicts, sections and methods."""
