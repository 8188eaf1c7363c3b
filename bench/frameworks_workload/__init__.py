"""The parts of bench/frameworks."""
