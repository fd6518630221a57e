"""Tables of brain maps: which file, subject and run each row stands for."""
