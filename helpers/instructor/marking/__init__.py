"""The stored marks, the gradebook that follows from them, and the view in which they are given."""
