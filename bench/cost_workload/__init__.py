"""The workloads of bench/cost, and the ways in which each is run."""
