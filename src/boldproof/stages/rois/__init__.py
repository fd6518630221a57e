"""`locate` finds each ROI's features, and a named ROI then takes the whole mask's stages. An
atlas's `parcels` are too many for that, and have their own."""
