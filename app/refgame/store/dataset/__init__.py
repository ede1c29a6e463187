"""The research dataset, in Psych-DS layout."""
