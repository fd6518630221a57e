"""Is the fMRI decoding real, where is the signal, and how bad can the data get?"""
