"""From a resolved study to its steps, and what each should cost."""
