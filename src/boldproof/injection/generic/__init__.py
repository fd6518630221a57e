"""Filters for any data: values, time series, sound, text and pictures, and their combinations."""
