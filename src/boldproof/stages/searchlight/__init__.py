"""A searchlight's stages, which keep a score for each sphere in place of predictions."""
