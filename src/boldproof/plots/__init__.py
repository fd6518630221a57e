"""Figures for the engines, which draw nothing themselves."""
