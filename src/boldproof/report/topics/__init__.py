"""What the verdicts, the sections and the methods all say of one feature of a study."""
