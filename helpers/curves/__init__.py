"""The kinds of curve, and the pooling over folds that they share."""
