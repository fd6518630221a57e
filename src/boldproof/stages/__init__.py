"""What each rule of the workflow does, from its input files to its output file."""
