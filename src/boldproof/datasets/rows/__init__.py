"""Datasets that hold one finished sample a row, with no time course to clean."""
