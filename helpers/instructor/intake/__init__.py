"""From a download to submissions: which lesson each file is for, and whose it is."""
