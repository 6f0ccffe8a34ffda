"""`evaluate`: its input checks, the fit of one fold, the loop over the folds, and the result."""
