"""Make what students get, in ``notebooks/``, from the solutions and the manual."""

from helpers.instructor.building.exercises import (
    CHECK_CALL,
    KERNELSPEC,
    WRITTEN_STUB,
    build_exercises,
    exercise_text,
    tags,
)

__all__ = ["CHECK_CALL", "KERNELSPEC", "WRITTEN_STUB", "build_exercises", "exercise_text", "tags"]
