"""What all tests need."""

import os
import signal

# Test processes share the cores, and XGBoost's idle threads would otherwise spin on them.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


def pytest_configure():
    # A shell starts background jobs with interrupts ignored, which the tests of interrupts would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
