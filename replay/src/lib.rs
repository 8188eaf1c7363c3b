//! Turns recordings into verified fixtures and tests.
