"""What leaves the marks folder: tables, pages, and the files for the course platform."""
