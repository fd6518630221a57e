"""The default decoder's accuracy beside its peers, on real data and on planted signals."""
