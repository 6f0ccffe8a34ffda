"""Everything that knows XGBoost. Only `training` imports it, so other models never load it."""
