"""What runs a job's steps, and the process that it does so in."""
