"""Teaching GRU agents the words of a stimulus set."""
