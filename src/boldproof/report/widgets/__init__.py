"""The blocks that the reader can work: the slice viewer and the severity slider."""
