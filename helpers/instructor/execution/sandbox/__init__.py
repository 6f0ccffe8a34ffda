"""Real Jupyter kernels for code that nobody has vouched for.

`launch` is the grader's side. On Linux it asks the `nursery` to fork a process that shuts itself in
`namespaces`, starts a `kernel` there and talks to it through a `link`. So the grader itself reads
nothing from a student's process but one line of JSON a request, of bounded length.
"""
