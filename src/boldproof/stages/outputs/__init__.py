"""What each stage leaves for the later ones: a module for each, so a job imports only its own."""
