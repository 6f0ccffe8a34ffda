"""The marking view: plain pages on localhost. `server` answers requests, and `screens` fills the pages."""
