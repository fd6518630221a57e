"""A study's runs, checked from their headers and tables before any job starts."""
