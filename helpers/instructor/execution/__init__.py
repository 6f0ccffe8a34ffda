"""Run the notebooks that students hand in, each in a contained kernel."""
