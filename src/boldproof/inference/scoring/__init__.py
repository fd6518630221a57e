"""From held-out predictions to a score, with its chance level, p-value and interval."""
