"""The figures. Each function draws one panel on the axes that it is given."""
