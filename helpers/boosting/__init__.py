"""All code that is specific to XGBoost. Only `training` imports it, so other models never load it."""
