"""Things worth doing: taught routines, chosen by picture, and drawing on paper."""
