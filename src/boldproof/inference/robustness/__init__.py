"""How much of a result survives an injected error, and the severity at which it gives way."""
